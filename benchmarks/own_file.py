"""``python -m benchmarks file``: how gwpca and GWmodel differ on the user's own data."""

import argparse
from pathlib import Path

import geopandas as gpd

from gwpca import read_table
from gwpca.io.columns import numeric_columns
from gwpca.options import KERNELS
from gwpca.space.locations import read_locations

from .contenders import Work, installed, run
from .inputs import Data
from .results import duration


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks file", description=__doc__)
    parser.add_argument("input", type=Path, help="any file that gwpca fit reads")
    parser.add_argument("--vars", required=True, help="the variables, separated by commas")
    parser.add_argument("--x", help="a column of eastings or longitudes; by default, centroids")
    parser.add_argument("--y", help="a column of northings or latitudes")
    parser.add_argument("--components", type=int, default=2)
    parser.add_argument("--kernel", choices=KERNELS, default="bisquare")
    parser.add_argument("--bandwidth", type=float, help="by default, both search for it")
    parser.add_argument("--fixed", action="store_true")
    options = parser.parse_args(arguments)
    if not installed("GWmodel"):
        parser.error("GWmodel is not installed, or Rscript is not on the PATH: nothing to compare")
    try:
        work = _work(options)
        ours, theirs = run("gwpca", work), run("GWmodel", work)
    except (ValueError, TypeError, OSError) as error:
        parser.error(str(error))
    for name, timing in [("gwpca", ours), ("GWmodel", theirs)]:
        print(f"{name:8} bandwidth {timing.answer.bandwidth:.10g} in {duration(timing.seconds)}")
    for name, difference in ours.answer.differences(theirs.answer).items():
        print(f"Largest difference in {name}: {difference:.1e}")
    return 0


def _work(options: argparse.Namespace) -> Work:
    table = read_table(options.input)
    if options.x and options.y:
        located = read_locations(numeric_columns(table, [options.x, options.y]))
    elif isinstance(table, gpd.GeoDataFrame):
        located = read_locations(table)
    else:
        raise ValueError("The file has no geometry. Name its coordinates with --x and --y.")
    params = {
        "n_components": options.components,
        "kernel": options.kernel,
        "adaptive": not options.fixed,
        "bandwidth": options.bandwidth or "cv",
        "metric": "geodesic" if located.crs and located.crs.is_geographic else "euclidean",
    }
    X = numeric_columns(table, options.vars.split(",")).to_numpy()
    return Work(Data(X, located.coordinates), params)
