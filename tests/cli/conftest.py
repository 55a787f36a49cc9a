import shlex

import pandas as pd
import pytest

from gwpca.cli import fit, main, parse


@pytest.fixture
def scatter(reference, tmp_path, monkeypatch):
    """The reference points, also saved as scatter.csv in an otherwise empty working folder."""
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(reference / "scatter.csv")
    table.to_csv("scatter.csv", index=False)
    return table


@pytest.fixture
def gwpca(capsys):
    """Run a command, and return its exit status, output and error lines."""

    def run(command):
        status = main(shlex.split(command))
        printed = capsys.readouterr()
        return status, printed.out, printed.err.splitlines()

    return run


@pytest.fixture
def fitted():
    """Run `gwpca fit` up to the model, without the cost of drawing."""

    def run(arguments):
        options = parse(["fit", *shlex.split(arguments), "--out", "out", "--quiet"])
        return fit.fit(fit.read(options), options)

    return run
