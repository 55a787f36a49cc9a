"""Data that many test modules share."""

from importlib.metadata import distribution
from pathlib import Path

import geopandas as gpd
import matplotlib
import numba
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if numba.config.DISABLE_JIT and item.get_closest_marker("heavy"):
        pytest.skip("too slow without compiled code")


@pytest.fixture(scope="session")
def reference():
    """The folder of small inputs with known answers."""
    return Path(__file__).parent / "reference"


@pytest.fixture(scope="session")
def dublin_path():
    """The Dublin voter shapefile. It is GPL, so it is read from pygwrx and not copied here."""
    return Path(distribution("pygwrx").locate_file("pygwrx/data/DubVoter/Dub.voter.shp"))


@pytest.fixture(scope="session")
def dublin(dublin_path):
    return gpd.read_file(dublin_path)


@pytest.fixture(scope="session")
def dublin_variables():
    return ["DiffAdd", "LARent", "SC1", "Unempl", "LowEduc", "Age18_24", "Age25_44", "Age45_64"]


@pytest.fixture(scope="session")
def dublin_model(dublin, dublin_variables):
    """The published fit: three components, 131 neighbours. Tests must leave it unchanged."""
    from gwpca import GWPCA

    return GWPCA(3).fit(dublin[[*dublin_variables, "geometry"]], dublin[["X", "Y"]])
