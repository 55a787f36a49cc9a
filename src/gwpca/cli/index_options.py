"""The options of ``gwpca index``."""

import argparse

from ..options import KERNELS, NORMALIZATIONS
from .option_types import as_bandwidth, as_names, as_path, as_whole

PURPOSE = "build a composite index that compares across places and periods"

EXAMPLES = """\
examples:
  One period, where more unemployment is worse:
    gwpca index wards.gpkg --vars income,degree,jobless --negative jobless --out wards
  A long table and its boundaries, with inequality weighted by population:
    gwpca index years.csv --vars school,health,income --id code --period year \\
        --weight people --geometry regions.geojson --out regions
  Next year's data, on the same yardstick and in the same classes:
    gwpca index 2025.csv --vars school,health,income --id code \\
        --index regions/index.json --breaks regions/breaks.json --out 2025
  Weights of each place's own, from its 80 nearest rows:
    gwpca index wards.gpkg --vars a,b,c,d --local --bandwidth 80 --out local
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("periods and people").add_argument
    add("--period", metavar="COL", help="the column of years, dates or other periods")
    add("--periods", metavar="A,B", type=as_names, help="their order, if it is not evident")
    add("--label", metavar="COL", help="the column that names places in charts and the report")
    add("--weight", metavar="COL", help="the population, for a weighted mean and Gini")

    add = parser.add_argument_group("index").add_argument
    add("--negative", metavar="A,B", type=as_names, help="the indicators for which more is worse")
    scales = (*NORMALIZATIONS, "none")
    add("--normalize", type=str.lower, choices=scales, help=f"the scale (default: {scales[0]})")
    add("--index", metavar="FILE", type=as_path, help="score with an earlier index.json")
    add("--local", action="store_true", help="give each place the weights of its own PC1")
    add(
        "--bandwidth",
        metavar="B",
        type=as_bandwidth,
        help="for --local: a count of rows, a distance with --fixed, or cv to search (default)",
    )
    add("--fixed", action="store_true", help="for --local: use one radius everywhere")
    add(
        "--kernel",
        metavar="NAME",
        type=str.lower,
        choices=KERNELS,
        help=f"for --local: {KERNELS[0]} (default), {', '.join(KERNELS[1:])}",
    )
    add(
        "--components",
        metavar="Q",
        type=_components,
        help="kept in the global PCA's tables: kaiser (default), a count, or a share such as 0.8",
    )

    output = parser.add_argument_group("output")
    output.add_argument("--out", metavar="DIR", type=as_path, required=True, help="the folder")
    add = output.add_mutually_exclusive_group().add_argument
    add("--classes", metavar="K", type=as_whole, help="how many classes to map (default: 5)")
    add("--breaks", metavar="FILE", type=as_path, help="the classes of an earlier breaks.json")


def _components(text: str) -> int | float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text
