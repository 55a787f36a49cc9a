"""On any small, awkward input: the oracle's answer or a clear error, and never a quiet NaN."""

import warnings

import numpy as np
import oracle
from hypothesis import given, settings
from hypothesis import strategies as st

import gwpca
from gwpca import GWPCA


def awkward(seed):
    rng = np.random.default_rng(seed)
    n, p = int(rng.choice([1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 33, 50])), int(rng.integers(1, 7))
    X = rng.normal(size=(n, p))
    for column in X.T:
        column[:] = [
            column,
            column,
            column,
            column > 0.8,
            np.round(column),
            1e4 + column,
            X[:, 0] * 3,
            np.exp(3 * column),
        ][rng.integers(8)]
    coords = [
        rng.uniform(0, 10, (n, 2)),
        rng.integers(3, size=(n, 2)),
        np.column_stack([np.arange(n), np.zeros(n)]),
        np.round(64 * rng.standard_cauchy((n, 2))) / 64 + 5e6,
        np.ones((n, 2)),
    ][rng.integers(5)]
    adaptive = bool(rng.integers(2))
    params = {
        "n_components": int(rng.integers(1, p + 1)),
        "kernel": str(rng.choice(list(oracle.KERNELS))),
        "adaptive": adaptive,
        "bandwidth": int(rng.integers(2, n + 2))
        if adaptive
        else float(rng.choice([0.5, 2, 3, 20])),
        "scaling": [True, False, "local"][rng.integers(3)],
        "criterion": str(rng.choice(["gwmodel", "reconstruction"])),
    }
    return X, coords.astype(float), params | ({"bandwidth": "cv"} if rng.random() < 0.3 else {})


def outcome(call):
    """The result and the warnings; no result if it was refused in a sentence of our own."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except ValueError as error:
            assert type(error) is ValueError and str(error).endswith("."), error
            result = None
    assert all(warning.category is UserWarning for warning in caught), caught[0]
    return result, " ".join(str(warning.message) for warning in caught)


def check_fit(seed):
    X, coords, params = awkward(seed)
    model, said = outcome(lambda: GWPCA(**params).fit(X, coords))
    if model is not None:
        D = oracle.distances(coords, coords)
        W = oracle.weights(D, model.bandwidth_, params["kernel"], params["adaptive"])
        W = oracle.without_lone_windows(W, params["kernel"])
        oracle.assert_matches(model, oracle.fit(X, W, params["n_components"], params["scaling"]))
        assert model.valid_.all() or "could not be decomposed" in said
        assert np.isfinite(model.to_geodataframe()[model.valid_].select_dtypes(float)).all(
            axis=None
        )


def check_evidence(seed):
    X, coords, params = awkward(seed)
    model, _ = outcome(lambda: GWPCA(**params, robust=seed % 2 == 0).fit(X, coords))
    if model is None:
        return
    assert np.isfinite(model.loadings_[model.valid_]).all()
    scores, said = outcome(lambda: model.transform(X, coords + 0.25))
    assert np.isfinite(scores).all() or "could not be decomposed" in said
    for kind in ("permutations", "diagnostics", "outliers", "statistics"):
        asked = {kind: 3 if kind == "permutations" else True}
        evidence, _ = outcome(lambda asked=asked: gwpca.Evidence.gather(model, **asked))
        assert evidence is None or outcome(lambda found=evidence: model.summary(found))[0]


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_a_fit_is_right_or_refused(seed):
    check_fit(seed)


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_evidence_and_robust_fits_never_crash(seed):
    check_evidence(seed)
