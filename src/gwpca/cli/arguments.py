"""The commands, their options and their help."""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Literal, NoReturn

from .. import __version__
from ..options import CRITERIA, KERNELS, METRICS, SIGNS, SOLVERS
from . import index_options
from .option_types import as_bandwidth, as_names, as_path, as_positive, as_whole

SCALINGS: dict[str, bool | Literal["local"]] = {"global": True, "none": False, "local": "local"}

# The library's messages name Python parameters. These are the same things as options.
_SHELL_TERMS = {
    r"\b(criterion|kernel|metric|sign|scaling)='(\w+)'": r"--\1 \2",
    r"\bbandwidth=(?=\d)": "--bandwidth ",
    r"\bset adaptive=False": "add --fixed",
    r"\bn_components\b": "--components",
    r"\bn_jobs\b": "--jobs",
    r"\bbandwidth_bounds\b": "--bandwidth-bounds",
    r"\beval_coords\b": "--at",
    r"\bGeoDataFrame\.set_crs": "--crs",
    r"\ban ordered Categorical": "--periods",
    r"\bare listed as negative": "are listed in --negative",
    r" \(\w+= in Python\)": "",
}

_EXAMPLES = """\
examples:
  gwpca demo
  gwpca fit wards.gpkg --vars income,rent,unemployed,over65 --out results
  gwpca index wards.csv --vars income,rent,unemployed --negative unemployed --out index
  gwpca fit --help
"""

_FIT_EXAMPLES = """\
examples:
  Polygons, with the bandwidth found by cross-validation:
    gwpca fit wards.shp --vars income,rent,unemployed,over65 --components 3 --out results
  A spreadsheet of samples, mapped on a grid of 500 m cells:
    gwpca fit soil.xlsx --vars cd,cu,pb,zn --x east --y north --crs 27700 --grid 500 --out soil
  A table, and its boundaries in another file:
    gwpca fit census.csv --vars a,b,c --geometry wards.shp --id code --out wards
  Longitude and latitude, with a fixed radius of 50 km:
    gwpca fit wells.csv --vars ph,ca,mg --x lon --y lat --fixed --bandwidth 50000 --out wells
  A fit that resists outliers, with a test of whether the variation is real:
    gwpca fit wards.gpkg --vars a,b,c,d --robust --outliers --permutations 999 --out tested
  A later year, in the classes and colours of the first:
    gwpca fit 2021.gpkg --vars a,b,c --breaks 2011/breaks.json --out 2021
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Report a wrong option in one line, like any other bad input."""
        raise ValueError(f"{message}. See '{self.prog} --help'.")


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    """Turn the words after ``gwpca`` into options, whose ``run(options)`` does the work.

    Examples
    --------
    >>> parse(["fit", "wards.gpkg", "--vars", "income, rent", "--out", "results"]).vars
    ['income', 'rent']
    """
    parser = _Parser(
        prog="gwpca",
        description="Geographically weighted principal component analysis, from a file to maps.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gwpca {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, purpose: str, examples: str | None = None) -> argparse.ArgumentParser:
        subparser = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # or a new option could break a script that abbreviates an old one
        )
        subparser.set_defaults(run=_run_of(name))
        subparser.add_argument("--quiet", action="store_true", help="show only warnings and errors")
        return subparser

    demo = command("demo", "fit and map the 1990 census of Georgia's counties")
    demo.add_argument(
        "--out", metavar="DIR", type=as_path, default="gwpca-demo", help="default: %(default)s"
    )
    demo.add_argument(
        "--data", metavar="FILE", type=as_path, help="also save the counties, to try gwpca fit on"
    )

    fit = command(
        "fit", "fit a GWPCA to a file, and write tables, maps and a report", _FIT_EXAMPLES
    )
    fit.usage = "%(prog)s INPUT --vars A,B,C --out DIR [options]"
    _add_input(fit)
    _add_places(fit)
    _add_evaluation(fit)
    _add_model(fit)
    _add_evidence(fit)
    _add_output(fit)

    index = command("index", index_options.PURPOSE, index_options.EXAMPLES)
    index.usage = fit.usage
    _add_input(index)
    _add_places(index)
    index_options.add_options(index)

    words = sys.argv[1:] if arguments is None else arguments
    return parser.parse_args([str(word) for word in words] or ["--help"])


def in_shell_terms(message: str) -> str:
    """Reword a message of the library for the command line.

    Examples
    --------
    >>> in_shell_terms("Use criterion='reconstruction', or fewer n_components.")
    'Use --criterion reconstruction, or fewer --components.'
    """
    for python, shell in _SHELL_TERMS.items():
        message = re.sub(python, shell, message)
    return message


def _run_of(command: str) -> Callable[[argparse.Namespace], None]:
    """Return the ``run`` of the command's module, without importing that yet."""
    return lambda options: import_module(f".{command}", __package__).run(options)


def _add_input(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input").add_argument
    add(
        "input",
        metavar="INPUT",
        type=as_path,
        help="a GeoPackage, shapefile (zipped too), GeoJSON, GeoParquet, CSV or Excel file",
    )
    add("--vars", metavar="A,B,C", type=as_names, required=True, help="the columns to analyse")
    add("--layer", "--sheet", metavar="NAME", help="the layer or sheet, if there are several")
    add("--encoding", metavar="NAME", help="such as cp1252, for text that is not UTF-8")
    add(
        "--decimal",
        metavar="MARK",
        choices=(".", ","),
        help="'.' or ',', if the file leaves it in doubt",
    )
    add(
        "--drop-missing",
        action="store_true",
        help="fit without incomplete rows, and keep them, blank, in the results",
    )


def _add_places(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("places").add_argument
    add("--x", metavar="COL", help="the column of eastings or longitudes, in place of centroids")
    add("--y", metavar="COL", help="the column of northings or latitudes")
    add("--crs", help="the CRS of --x and --y, or of a layer that states none, such as EPSG:27700")
    add("--id", metavar="COL", help="the column that tells places apart")
    add("--geometry", metavar="FILE", type=as_path, help="boundaries to join on --id")
    add("--geometry-id", metavar="COL", help="their column of ids, if it has another name")
    add("--geometry-layer", metavar="NAME", help="their layer, if the file has several")


def _add_evaluation(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("other places").add_mutually_exclusive_group().add_argument
    add(
        "--grid",
        metavar="SIZE",
        type=as_positive,
        help="evaluate on square cells of this size, in the unit of distance",
    )
    add("--at", metavar="FILE", type=as_path, help="evaluate at the places in this file")


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument

    def choice(flag: str, names: Sequence[str], purpose: str) -> None:
        """Add an option whose default is the first of its names."""
        listed = f"{purpose}: {names[0]} (default), {', '.join(names[1:])}"
        add(flag, metavar="NAME", type=str.lower, choices=names, default=names[0], help=listed)

    add("--components", metavar="Q", type=int, default=2, help="components to keep (default: 2)")
    choice("--kernel", KERNELS, "how weight falls with distance")
    add(
        "--bandwidth",
        metavar="B",
        type=as_bandwidth,
        default="cv",
        help="a count of neighbours, a distance with --fixed, or cv to search (default)",
    )
    add(
        "--fixed",
        action="store_true",
        help="use one radius everywhere: in the CRS's unit, or metres for longitude and latitude",
    )
    add(
        "--bandwidth-bounds",
        metavar=("LOW", "HIGH"),
        nargs=2,
        type=as_positive,
        help="the limits of the search",
    )
    choice("--criterion", CRITERIA, "what the search minimises")
    choice("--scaling", list(SCALINGS), "where variables are standardised")
    choice("--metric", [name for name in METRICS if name != "precomputed"], "the distance")
    add("--power", metavar="P", type=float, help="the power of --metric minkowski")
    add("--theta", metavar="RADIANS", type=float, help="rotate a minkowski or chebyshev metric")
    choice("--sign", SIGNS, "how loadings are signed")
    add("--anchor", metavar="COL", help="a variable that should load positively on balance")
    add("--robust", action="store_true", help="resist outliers, by a weighted MCD in each window")
    choice("--svd-solver", SOLVERS, "how windows are decomposed")
    add("--jobs", metavar="N", type=int, default=-1, help="threads to use (default: every core)")
    add("--scheduler", metavar="ADDRESS", help="work on a Dask cluster, such as tcp://head:8786")


def _add_evidence(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("evidence").add_argument
    add(
        "--permutations",
        metavar="N",
        type=as_whole,
        default=0,
        help="test whether the local variances really vary, with N shuffles, such as 999",
    )
    add("--seed", metavar="N", type=as_whole, default=0, help="of the shuffles (default: 0)")
    for flag, purpose in {
        "--reselect-bandwidth": "search again for each shuffle, which is far slower",
        "--diagnostics": "find narrow winners, inseparable components and seams in the signs",
        "--outliers": "find rows that do not fit their surroundings; best with --robust",
        "--local-statistics": "add local means, standard deviations and correlations",
        "--profile": "score the whole range of bandwidths under both criteria",
    }.items():
        add(flag, action="store_true", help=purpose)


def _add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--out", metavar="DIR", type=as_path, required=True, help="the folder for the results")
    add(
        "--breaks", metavar="FILE", type=as_path, help="reuse the classes in an earlier breaks.json"
    )
    add("--label", metavar="COL", help="the column that names places in the report")
    add("--cv-scores", action="store_true", help="add each row's share of the search criterion")
