"""A grid of evaluation locations over a study area."""

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from ..space.locations import centroids

MAX_CELLS = 4_000_000  # over the bounding box


def cover(area: gpd.GeoSeries, size: float) -> gpd.GeoDataFrame:
    """Return the square cells whose centres lie in the polygons, or in the hull of other shapes.

    Parameters
    ----------
    area : GeoSeries
    size : float
        The side of a cell, in the unit of the CRS. For longitude and latitude it is in metres, and
        the cells are in an equal-area projection centred on the data.

    Returns
    -------
    GeoDataFrame
        The cells, with the ``x`` and ``y`` of their centres in the CRS of `area`.

    Examples
    --------
    >>> cover(gpd.GeoSeries([shapely.box(0, 0, 4, 2)]), 2)[["x", "y"]]
         x    y
    0  1.0  1.0
    1  3.0  1.0
    """
    geographic = area.crs is not None and area.crs.is_geographic
    planar = area.to_crs(_equal_area_crs(area)) if geographic else area
    low, high = planar.total_bounds.reshape(2, 2)
    counts = np.maximum(np.ceil((high - low) / size), 1)
    width, height = high - low
    extent = f"The data spans {width:,.7g} by {height:,.7g}{' metres' if geographic else ''}"
    if not np.isfinite([size, width, height]).all():
        raise ValueError(f"{extent}, which --grid {size} cannot cover. Check the size and the CRS.")
    if counts.prod() > MAX_CELLS:
        raise ValueError(
            f"{extent}, so --grid {size} would make {counts.prod():,.0f} cells, and the limit is "
            f"{MAX_CELLS:,}. Use larger cells, or give the places in a file with --at."
        )
    steps = [
        middle + size * (np.arange(count) - (count - 1) / 2)
        for middle, count in zip((low + high) / 2, counts, strict=True)
    ]
    centres = gpd.GeoSeries.from_xy(*map(np.ravel, np.meshgrid(*steps)), crs=planar.crs)
    outline = planar.to_numpy()
    if not planar.geom_type.str.endswith("Polygon").all():
        outline = [shapely.multipoints(shapely.get_coordinates(outline)).convex_hull]
    centres = centres.iloc[np.unique(centres.sindex.query(outline, predicate="intersects")[1])]
    if centres.empty:
        raise ValueError(f"{extent}, and no cell of --grid {size} falls on it. Use smaller cells.")
    x, y, half = centres.x.to_numpy(), centres.y.to_numpy(), size / 2
    cells = shapely.box(x - half, y - half, x + half, y + half)
    if geographic:
        x, y = centres.to_crs(area.crs).get_coordinates().to_numpy().T
    return gpd.GeoDataFrame({"x": x, "y": y}, geometry=cells, crs=planar.crs)


def _equal_area_crs(area: gpd.GeoSeries) -> CRS:
    longitude, latitude = centroids(area).T
    # The mean direction, which 180° does not disturb.
    middle = np.angle(np.exp(1j * np.radians(longitude)).mean(), deg=True)
    return CRS(proj="laea", lon_0=round(middle, 2), lat_0=round(latitude.mean(), 2), datum="WGS84")
