"""GWPCA the slow and obvious way, sharing no code with the package."""

from types import SimpleNamespace

import numpy as np
from scipy.spatial.distance import cdist

KERNELS = {
    "bisquare": lambda t: np.where(t < 1, (1 - t**2) ** 2, 0),
    "tricube": lambda t: np.where(t < 1, (1 - t**3) ** 3, 0),
    "boxcar": lambda t: np.where(t <= 1, 1.0, 0),
    "gaussian": lambda t: np.exp(-(t**2) / 2),
    "exponential": lambda t: np.exp(-t),
}
RADIUS, FLATTENING = 6378137.0, 1 / 298.257223563


def distances(a, b, metric="euclidean", p=2, theta=0):
    if metric == "geodesic":
        return _meeus(np.radians(a)[:, None], np.radians(b)[None])
    if metric == "chordal":
        return cdist(_geocentric(a), _geocentric(b))
    if theta:
        turn = np.array([[np.cos(theta), np.sin(theta)], [-np.sin(theta), np.cos(theta)]])
        a, b = a @ turn, b @ turn
    return cdist(a, b, "minkowski", p=p) if metric == "minkowski" else cdist(a, b, metric)


def _geocentric(degrees):
    lon, lat = np.radians(degrees).T
    e2 = FLATTENING * (2 - FLATTENING)
    normal = RADIUS / np.sqrt(1 - e2 * np.sin(lat) ** 2)
    unit = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), (1 - e2) * np.sin(lat)]
    return (normal * np.array(unit)).T


def _meeus(a, b):
    F, G, L = (a[..., 1] + b[..., 1]) / 2, (a[..., 1] - b[..., 1]) / 2, (a[..., 0] - b[..., 0]) / 2
    S = np.sin(G) ** 2 * np.cos(L) ** 2 + np.cos(F) ** 2 * np.sin(L) ** 2
    C = np.cos(G) ** 2 * np.cos(L) ** 2 + np.sin(F) ** 2 * np.sin(L) ** 2
    with np.errstate(all="ignore"):
        omega = np.arctan(np.sqrt(S / C))
        R = np.sqrt(S * C) / omega
        first = (3 * R - 1) / (2 * C) * np.sin(F) ** 2 * np.cos(G) ** 2
        second = (3 * R + 1) / (2 * S) * np.cos(F) ** 2 * np.sin(G) ** 2
    return np.where(S == 0, 0, 2 * omega * RADIUS * (1 + FLATTENING * (first - second)))


def weights(D, bandwidth, kernel="bisquare", adaptive=True):
    rows = []
    for d in D:
        h = np.sort(d)[bandwidth - 1] if adaptive else bandwidth
        rows.append(KERNELS[kernel](d / h) if h > 0 else 1.0 * (d == 0))
    return np.array(rows)


def without_lone_windows(W, kernel):
    """Empty the unbounded windows whose weight is in effect one observation's."""
    shares = W / np.maximum(W.sum(axis=1, keepdims=True), 1e-300)
    lone = (shares**2).sum(axis=1, keepdims=True) > 1 / 1.0002
    return np.where(lone & (kernel in ("gaussian", "exponential")), 0, W)


def process(X, scaling=True):
    X = np.asarray(X, float)
    return (X - X.mean(axis=0)) / (X.std(axis=0, ddof=1) if scaling else 1)


def window(Z, w, q, local=False):
    """The loadings, variances, mean and scale of one window; None if it has none."""
    Z, w = Z[w > 0], w[w > 0]
    if len(w) <= q or not (np.all if local else np.any)(np.ptp(Z, axis=0) > 0):
        return None
    mean = w @ Z / w.sum()
    weighted = (Z - mean) * np.sqrt(w / w.sum())[:, None]
    scale = np.linalg.norm(weighted, axis=0) if local else np.ones(len(mean))
    _, singular, Vt = np.linalg.svd(weighted / scale, full_matrices=False)
    return Vt[:q].T, np.pad(singular**2, (0, len(mean) - len(singular))), mean, scale


def fit(X, W, q, scaling=True):
    Z = process(X, scaling)
    p = Z.shape[1]
    blank = np.full((p, q), np.nan), *np.full((3, p), np.nan)
    parts = [window(Z, w, q, scaling == "local") or blank for w in W]
    loadings, var, means, scales = (np.array(part) for part in zip(*parts, strict=True))
    valid = np.isfinite(var[:, 0])
    return SimpleNamespace(Z=Z, loadings=loadings, var=var, means=means, scales=scales, valid=valid)


def cv_scores(X, W, D, q, criterion="gwmodel", scaling=True):
    Z, scores = process(X, scaling), []
    for i, w in enumerate(W.copy()):
        w[i if criterion == "gwmodel" else D[i] == 0] = 0
        if (local := window(Z, w, q, scaling == "local")) is None:
            scores.append(np.inf)
            continue
        V, _, mean, scale = local
        z = Z[i] if criterion == "gwmodel" else Z[i] - mean
        residual = z - (z / scale) @ V @ V.T * scale
        scores.append(residual.sum() ** 2 if criterion == "gwmodel" else residual @ residual)
    return np.array(scores)


def like(loadings, reference):
    """`loadings` with the signs of `reference`."""
    return loadings * np.where((loadings * reference).sum(axis=-2, keepdims=True) < 0, -1, 1)


def assert_matches(model, expected):
    """Variances everywhere, and loadings to 1e-9 wherever a component is separated."""
    np.testing.assert_array_equal(model.valid_, expected.valid)
    valid, q = expected.valid, expected.loadings.shape[2]
    assert np.isnan(model.loadings_[~valid]).all()
    top = expected.var[valid, :1]
    np.testing.assert_allclose(model.var_[valid] / top, expected.var[valid] / top, atol=1e-10)
    np.testing.assert_allclose(model.local_means_, expected.means, rtol=1e-10, atol=1e-10)
    gaps = np.pad(-np.diff(expected.var[valid] / top), [(0, 0), (1, 1)], constant_values=1)
    separated = np.minimum(gaps[:, :q], gaps[:, 1 : q + 1]) > 1e-5
    ours, theirs = model.loadings_[valid], expected.loadings[valid]
    assert np.abs(like(ours, theirs) - theirs).max(axis=1)[separated].max(initial=0) < 1e-9
    identity = np.broadcast_to(np.eye(q), (len(ours), q, q))
    np.testing.assert_allclose(ours.swapaxes(1, 2) @ ours, identity, atol=1e-12)


def layout(kind, n, rng):
    """(n, 2) coordinates of about 0 to 100."""
    if kind == "clustered":
        centres, spreads = rng.uniform(0, 100, (5, 2)), 10 ** rng.uniform(-2, 1, (5, 1))
        group = rng.integers(5, size=n)
        return centres[group] + spreads[group] * rng.normal(size=(n, 2))
    if kind == "grid":
        side = int(np.ceil(np.sqrt(n)))
        return np.column_stack(np.divmod(rng.permutation(n), side)) * float(128 // side)
    if kind == "repeated":
        sites = 2 + n // rng.integers(2, 12)
        return rng.uniform(0, 100, (sites, 2))[rng.integers(sites, size=n)]
    if kind == "line":
        return np.outer(rng.uniform(0, 100, n), [1, 0.5])
    return rng.uniform(0, 100, (n, 2))


def data(n=120, p=4, seed=0, kind="uniform"):
    """Correlated variables with a trend, and their coordinates."""
    rng = np.random.default_rng(seed)
    coords = layout(kind, n, rng)
    X = rng.normal(size=(n, p)) @ (np.eye(p) + rng.normal(size=(p, p)) / 2)
    return X + coords @ rng.normal(size=(2, p)) / 50, coords
