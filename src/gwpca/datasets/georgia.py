"""The counties of Georgia, USA, in the 1990 census."""

from pathlib import Path

import geopandas as gpd

PATH = Path(__file__).parent / "data" / "georgia.parquet"
VARIABLES = ("PctRural", "PctBach", "PctEld", "PctFB", "PctPov", "PctBlack")


def load_georgia() -> gpd.GeoDataFrame:
    """Load the 159 counties of Georgia, with figures from the 1990 US census.

    The data is that of Fotheringham, Brunsdon and Charlton (2002), *Geographically Weighted
    Regression*, as distributed with libpysal under the BSD 3-Clause licence.

    Returns
    -------
    GeoDataFrame
        Polygons in UTM zone 16N, with these columns:

        - ``AreaKey``: the county's FIPS code, as text
        - ``TotPop90``: population
        - ``PctRural``: percent living in rural areas
        - ``PctBach``: percent with a bachelor's degree
        - ``PctEld``: percent aged 65 or over
        - ``PctFB``: percent born abroad
        - ``PctPov``: percent below the poverty line
        - ``PctBlack``: percent who are Black
        - ``X``, ``Y``: the point that stands for the county in published analyses, in metres

    Examples
    --------
    >>> counties = load_georgia()
    >>> len(counties), counties.crs.utm_zone
    (159, '16N')
    """
    return gpd.read_parquet(PATH)
