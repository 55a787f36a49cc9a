"""``gwpca demo``: ``gwpca fit`` on the data that comes with the package."""

from argparse import Namespace

from ..datasets import georgia
from ..io.writing import write_table
from . import fit
from .arguments import parse


def run(options: Namespace) -> None:
    """Fit three components to the Georgia counties, test them, and write the results."""
    if options.data:
        write_table(georgia.load_georgia(), options.data)
    settings = ["--vars", ",".join(georgia.VARIABLES), "--components", "3", "--label", "AreaKey"]
    settings += ["--permutations", "999", "--profile"]
    fit_options = parse(["fit", str(georgia.PATH), *settings, f"--out={options.out}"])
    fit_options.quiet = options.quiet
    fit.run(fit_options)
