"""Where to cut sorted, finite values into classes."""

import warnings

import ckmeans
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAPCLASSIFY_SCHEMES = (
    "box_plot",
    "equal_interval",
    "fisher_jenks_sampled",
    "head_tail_breaks",
    "jenks_caspall",
    "jenks_caspall_forced",
    "jenks_caspall_sampled",
    "max_p",
    "maximum_breaks",
    "natural_breaks",
    "percentiles",
    "pretty_breaks",
    "quantiles",
    "std_mean",
)
SCHEMES = ("fisher_jenks", "signed_median", "symmetric", *MAPCLASSIFY_SCHEMES)

_ROUNDING = 1e-9


def scheme_named(name: str) -> str:
    """Return our spelling of a scheme, so that mapclassify's ``FisherJenks`` is understood too."""
    for scheme in SCHEMES:
        if scheme.replace("_", "") == str(name).lower().replace("_", ""):
            return scheme
    raise ValueError(f"Unknown scheme {name!r}. Choose from: {', '.join(SCHEMES)}.")


def find_edges(ordered: Floats, k: int, scheme: str) -> Floats:
    """Return the edges of at most `k` classes, unless the scheme sets its own number."""
    if scheme == "symmetric":
        return _symmetric(ordered, k)
    if scheme == "signed_median":
        cuts = _signed_median(ordered)
    elif scheme == "fisher_jenks" or _count_distinct(ordered) < max(k, 2):
        cuts = ordered[_class_starts(ordered, k) - 1]
    else:
        cuts = _from_mapclassify(ordered, k, scheme)
    low, high = ordered[0], ordered[-1]
    return np.r_[low, np.unique(cuts[(cuts >= low) & (cuts < high)]), high]


def _count_distinct(ordered: Floats) -> int:
    return 1 + int(np.count_nonzero(np.diff(ordered)))


def _class_starts(ordered: Floats, k: int) -> NDArray[np.intp]:
    """Positions at which the second and later classes of least sum of squares begin."""
    gaps = np.diff(ordered)
    if _count_distinct(ordered) <= k:
        return np.flatnonzero(gaps) + 1
    while True:
        # The solver works from running sums of squares, which lose a small spread far from zero.
        gaps = gaps / gaps.max()
        spaced = np.r_[0.0, np.cumsum(gaps)]
        classes = ckmeans.ckmeans(spaced - spaced[len(spaced) // 2], k)
        starts = np.cumsum([len(group) for group in classes])[:-1]
        # A class across a gap g costs at least g²/2, so no better answer spans one this wide.
        # Narrowing far wider gaps leaves the optimum where it is, and wins back lost digits.
        offsets = (np.r_[0.0, np.cumsum(run[:-1])] for run in np.split(np.r_[gaps, 0], starts))
        forbidding = 2 * np.sqrt(sum(group.var() * len(group) for group in offsets))
        if not 0 < forbidding < 1e-3:
            return starts
        gaps = np.minimum(gaps, forbidding)


def _symmetric(ordered: Floats, k: int) -> Floats:
    """Fisher-Jenks classes of the magnitudes, mirrored about zero."""
    # The added zero keeps the middle class for what is really near zero.
    sizes = np.r_[0.0, np.sort(np.abs(ordered))]
    starts = _class_starts(sizes, (k + 1) // 2)
    starts = starts[sizes[starts] - sizes[starts - 1] > _ROUNDING * sizes[-1]]
    # Cuts lie between values: classes are closed above, so a cut at v would part v from -v.
    upper = np.r_[(sizes[starts - 1] + sizes[starts]) / 2, sizes[-1]]
    middle = [0.0] if k % 2 == 0 and sizes[-1] > 0 else []
    return np.r_[-upper[::-1], middle, upper]


def _signed_median(ordered: Floats) -> Floats:
    sides = ordered[ordered <= 0], ordered[ordered > 0]
    medians = [np.median(side) for side in sides if side.size and np.median(side) < side[-1]]
    return np.array([0.0, *medians])


def _from_mapclassify(ordered: Floats, k: int, scheme: str) -> Floats:
    import mapclassify  # takes a second to load, and the default scheme does without it

    with warnings.catch_warnings():
        # It warns when ties leave fewer classes, which is what `Breaks.fit` promises.
        warnings.simplefilter("ignore", UserWarning)
        # Its default sample, a tenth, can be fewer values than there are classes.
        share = min(1000 / len(ordered), 1.0)
        found = mapclassify.classify(ordered, scheme.replace("_", ""), k=k, pct_sampled=share)
    return np.asarray(found.bins, float)
