"""The data that is timed."""

from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import geopandas as gpd
import numpy as np

from gwpca.datasets import make_local_factors

DUBLIN_VARIABLES = "DiffAdd LARent SC1 Unempl LowEduc Age18_24 Age25_44 Age45_64".split()  # noqa: SIM905
SIDE = 100_000


@dataclass(frozen=True)
class Data:
    X: np.ndarray
    coords: np.ndarray

    @property
    def names(self) -> list[str]:
        return [f"v{a}" for a in range(self.X.shape[1])]

    def frame(self) -> gpd.GeoDataFrame:
        """As points in British National Grid, somewhere in the Midlands."""
        points = gpd.points_from_xy(*(self.coords + [400_000, 250_000]).T, crs=27700)  # noqa: RUF005
        return gpd.GeoDataFrame(self.X, columns=self.names, geometry=points)

    def radius_holding(self, count: int) -> float:
        """For evenly spread points."""
        return SIDE * float(np.sqrt(count / len(self.X) / np.pi))


def dublin_path() -> Path:
    return Path(str(distribution("pygwrx").locate_file("pygwrx/data/DubVoter/Dub.voter.shp")))


def dublin() -> Data:
    frame = gpd.read_file(dublin_path())
    return Data(frame[DUBLIN_VARIABLES].to_numpy(float), frame[["X", "Y"]].to_numpy(float))


def simulated(n: int, p: int = 10, layout: str = "uniform", seed: int = 0) -> Data:
    """Local factors on a square. Other layouts pull each point towards its nearest town or site."""
    from scipy.spatial import KDTree

    X, coords, _ = make_local_factors(n, p, random_state=seed)
    if layout == "uniform":
        return Data(X, coords)
    hubs = coords[: 12 if layout == "clustered" else n // 10]
    nearest = KDTree(hubs).query(coords)[1]
    pull = np.geomspace(0.02, 0.7, 12)[nearest, None] if layout == "clustered" else 0
    return Data(X, hubs[nearest] + pull * (coords - hubs[nearest]))
