"""Targets for the features around the fit: class breaks, indices and the command line's files."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .indices import index_row
from .inputs import simulated
from .measure import Timing, isolated, median_time
from .results import Row


def features(seed: int) -> Iterator[Row]:
    for measure in (_fisher_jenks, index_row, _command_line):
        yield isolated(measure, seed)


def _fisher_jenks(seed: int) -> Row:
    from mapclassify import FisherJenks

    from gwpca import Breaks

    values = np.random.default_rng(seed).lognormal(size=20_000)
    FisherJenks(values[:50], 5)
    ours = median_time(lambda: Breaks.fit(values, 5).classify(values))
    theirs = median_time(lambda: FisherJenks(values, 5).yb)
    ours_error, their_error = (
        sum(values[classes == c].var() * np.sum(classes == c) for c in range(5))
        for classes in (ours.answer, theirs.answer)
    )
    return Row(
        "Fisher-Jenks, 20,000 values",
        Timing(ours.seconds),
        "mapclassify",
        Timing(theirs.seconds),
        theirs.seconds / ours.seconds,
        floor=50,
        check=f"squared error {ours_error / their_error:.6f} of theirs",
        agrees=ours_error <= their_error * (1 + 1e-12),
    )


def _command_line(seed: int) -> Row:
    from gwpca.cli import fit
    from gwpca.cli.arguments import parse

    with tempfile.TemporaryDirectory() as name:
        for n in (300, 100_000):  # the first only loads the code
            data, source = simulated(n, seed=seed), Path(name, f"{n}.gpkg")
            data.frame().to_file(source)
            line = f"fit {source} --vars {','.join(data.names)} --components 3 --out {name}/{n}"
            options = parse([*line.split(), "--quiet"])
            reading = median_time(lambda: fit.read(options), 0.5)  # noqa: B023
            study = reading.answer
            model = fit.fit(study, options)
            writing = median_time(lambda: fit.write(study, model, options), 1e-9)  # noqa: B023
        search = median_time(lambda: model.select_bandwidth(data.X, data.coords))
    around = Timing(reading.seconds + writing.seconds)
    label = "gwpca fit, n = 100,000: reading, maps, report and writing"
    ratio = around.seconds / search.seconds
    return Row(label, around, "its search", Timing(search.seconds), ratio, floor=1, cost=True)
