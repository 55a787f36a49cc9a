"""Work past a stated limit is refused before its memory is asked for."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwpca import (
    GWPCA,
    Breaks,
    CompositeIndex,
    compare_periods,
    local_statistics,
    stationarity_test,
    write_report,
)
from gwpca.cli.grid import cover


def refusals_under_a_cap():
    import resource

    rng = np.random.default_rng(0)
    X, coords, wide = rng.normal(size=(101_000, 3)), rng.random((101_000, 2)), np.eye(300)
    many_places = GWPCA(1, bandwidth=10, sign="global").fit(X, coords)
    many_variables = GWPCA(1, bandwidth=9).fit(wide, coords[:300], coords[[0] * 12_000])
    with_scores = GWPCA(1, "boxcar", 100_000, compute_scores=True)
    periods = pd.DataFrame(X[:5001]).assign(id=1, period=range(5001))
    refused = {
        "weights_ would take": lambda: many_places.weights_,
        "compute_scores=True would take": lambda: with_scores.fit(X, coords),
        "limit is 16 GB": lambda: GWPCA(200).fit(wide, coords[:300], coords),
        "limit is 500": lambda: GWPCA().fit(X.T, coords[:3]),
        "limit is 5,000": lambda: CompositeIndex().fit(X.T),
        "5,000 periods": lambda: compare_periods(periods, [0, 1], id="id", period="period"),
        "500,000,000 values": lambda: local_statistics(many_variables),
        "permutations must be": lambda: stationarity_test(many_places, 10**9),
        "100,000 places": lambda: write_report(many_places, "report.html"),
        "100": lambda: Breaks.fit(X[:, 0], 50_000),
        "limit is 4,000,000": lambda: cover(many_places.geometry_[:9], 1e-5),
    }
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 10**9,) * 2)
    for message, call in refused.items():
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space as Linux does")
def test_refusals_under_a_memory_cap(tmp_path):
    done = subprocess.run([sys.executable, __file__], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":  # the cap would outlast a test in the same process
    refusals_under_a_cap()
