"""What the pictures and the report show of the evidence for a fit.

The engine is imported inside functions, so that a plain choropleth does without it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..options import CRITERIA
from . import layers
from .breaks import Breaks, as_numbers
from .colours import UNREMARKABLE
from .shapes import Shapes
from .sheet import MAX_PANELS
from .themes import Key, Mark, Panel, Theme

if TYPE_CHECKING:
    from ..analysis.stationarity import StationarityTest
    from ..model.estimator import GWPCA

DISTANCES = {"score_distance": "Score distance", "orthogonal_distance": "Orthogonal distance"}
_OUTLIER_KEY = Key(
    "Past the cut-off in",
    ["neither distance", "score distance", "orthogonal distance", "both"],
    [UNREMARKABLE, "#56b4e9", "#e69f00", "#882255"],
)
_CORRELATION_PANELS = 12


def measure_breaks(values: NDArray[np.float64]) -> Breaks:
    """Classes about zero for values of both signs, and otherwise five from least to most."""
    known = values[~np.isnan(values)]
    if not known.size:
        return Breaks(np.zeros(2))
    return layers.signed_breaks(known) if known.min() < 0 < known.max() else Breaks.fit(known)


def measure_theme(title: str, subtitle: str, unit: str, panels: dict[str, ArrayLike]) -> Theme:
    """Map some columns of numbers on one scale."""
    values = as_numbers(np.array(list(panels.values())))
    breaks = measure_breaks(values)
    key = Key.of_breaks(unit, breaks, values)
    return Theme(title, subtitle, key, list(map(Panel, panels, breaks.classify(values))))


def significance_theme(test: "StationarityTest", components: Sequence[int]) -> Theme:
    """Where a component's local variance is higher or lower than shuffling the rows makes it."""
    from ..analysis.stationarity import LEVEL

    classes = np.where(test.local_significant, 0, np.where(test.local_pvalue <= LEVEL, 1, 2))
    classes[np.isnan(test.local_pvalue)] = -1
    count = len(test.simulated)
    labels = ["significant", f"p ≤ {LEVEL} uncorrected", "not significant"]
    return Theme(
        "Where the local variance differs from chance",
        f"False discoveries controlled at {LEVEL:.0%}. With {count:,} permutations, "
        f"no p is below {min(2 / (1 + count), 1):.2g}",
        Key("Local test", labels, ["#882255", "#e3b5cd", UNREMARKABLE]),
        [Panel(f"PC{c + 1}", classes[:, c]) for c in components],
    )


def null_histogram(test: "StationarityTest", component: int) -> tuple[NDArray, NDArray]:
    """Counts of the simulated statistics, and the edges of their bins."""
    simulated = test.simulated[:, component]
    simulated = simulated[np.isfinite(simulated)]
    if not simulated.size or np.ptp(simulated) <= 1e-9 * simulated.max():
        middle = simulated.max(initial=0)
        return np.array([len(simulated)]), middle + np.array([-0.01, 0.01]) * (middle or 1)
    return np.histogram(simulated, int(np.clip(1.2 * np.sqrt(len(simulated)), 5, 30)))


def verdict(test: "StationarityTest", component: int) -> str:
    """Word one component's p-value."""
    pvalue = np.format_float_positional(test.pvalue[component], 3, fractional=False, trim="-")
    return f"PC{component + 1}: p = {pvalue}"


def faded_winners_theme(model: "GWPCA", component: int, lead: bool | float = True) -> Theme:
    """The winners, with those that lead by less than `lead` in doubt."""
    from ..model.estimator import fitted
    from ..model.summary import CLOSE_LEAD
    from ..model.tables import winning_margin

    if lead is True:
        lead = CLOSE_LEAD
    elif not isinstance(lead, Real) or not 0 < float(lead) < 1:
        raise ValueError(f"fade is True, False or a lead between 0 and 1, not {lead!r}.")
    narrow = np.flatnonzero(winning_margin(fitted(model).field, component)[1] < lead)
    subtitle = (
        f"Faded where it leads the runner-up by under {lead:g}: "
        f"{len(narrow):,} of {np.count_nonzero(model.valid_):,} places"
    )
    return replace(layers.winners_theme(model, component), subtitle=subtitle, doubtful=narrow)


def doubts(diagnostics: pd.DataFrame, component: int) -> tuple[Mark, Mark]:
    """The places where a component is inseparable, and those at a seam."""
    name = f"PC{component + 1}"
    inseparable = ~diagnostics[f"separable_{name}"] & diagnostics[f"gap_{name}"].notna()
    return (
        Mark("inseparable", "o", np.flatnonzero(inseparable)),
        Mark("sign seam", "X", np.flatnonzero(diagnostics[f"seam_{name}"])),
    )


def marked(
    theme: Theme,
    diagnostics: pd.DataFrame,
    component: int,
    seams: bool = True,
    inseparable: bool = True,
) -> Theme:
    """Add either of a component's `doubts` to a theme."""
    marks = zip(doubts(diagnostics, component), (inseparable, seams), strict=True)
    return replace(theme, marks=[mark for mark, wanted in marks if wanted])


def doubts_theme(diagnostics: pd.DataFrame, component: int) -> Theme:
    """A component's `doubts` as a map of their own."""
    classes = np.where(diagnostics["components_for_80"].notna(), 0, -1)
    inseparable, seam = doubts(diagnostics, component)
    classes[inseparable.rows] += 1
    classes[seam.rows] += 2
    return Theme(
        f"Where the loadings of PC{component + 1} are in doubt",
        "Too close in variance to another component, or opposed in sign to a neighbour",
        Key("Doubt", ["none", inseparable.label, seam.label, "both"], _OUTLIER_KEY.colours),
        [Panel("", classes)],
    )


def cutoffs(outliers: pd.DataFrame) -> list[float]:
    """The cut-off of each of the `DISTANCES`."""
    if "cutoffs" not in outliers.attrs:
        raise ValueError("This table has lost its cut-offs. Pass it as outliers(model) returns it.")
    return [outliers.attrs["cutoffs"][name] for name in DISTANCES]


def outliers_theme(outliers: pd.DataFrame) -> Theme:
    """Which cut-offs each observation passes."""
    distances = outliers[list(DISTANCES)].to_numpy()
    classes = np.where(np.isnan(distances[:, 0]), -1, (distances > cutoffs(outliers)) @ (1, 2))
    found = np.count_nonzero(classes > 0)
    subtitle = f"{found:,} of {len(classes):,} observations ({found / len(classes):.1%})"
    return Theme("Local outliers", subtitle, _OUTLIER_KEY, [Panel("", classes)])


def observed_shapes(model: "GWPCA", dropped: gpd.GeoSeries | None = None) -> Shapes | None:
    """Prepare the observations for drawing, if they have places."""
    from ..model.estimator import fitted

    if layers.at_observations(model):
        return None if model.geometry_ is None else layers.model_shapes(model, dropped=dropped)
    observed = fitted(model).problem.space.observed
    geometry = observed.shapes if model.metric == "precomputed" else observed.geometry
    return None if geometry is None else Shapes.of(geometry, dropped)


def pair_names(model: "GWPCA") -> dict[str, str]:
    """Name the two variables of each column of local correlations."""
    return {f"corr_{a}_{b}": f"{a} and {b}" for a, b in combinations(model.feature_names_, 2)}


def statistics_themes(model: "GWPCA", statistics: pd.DataFrame) -> Iterator[tuple[str, Theme]]:
    """The local means, standard deviations and correlations, each kind on one scale."""
    from ..analysis.evidence import widest_correlations

    names, settings = model.feature_names_, layers.settings_text(model)
    spread = dict(zip(names, model.X_train_.std(axis=0), strict=True))
    centre = dict(zip(names, model.global_mean_, strict=True))
    shown = names[:MAX_PANELS]
    subtitle = settings if shown == names else f"{settings}. The first {MAX_PANELS} variables"
    means = {v: (statistics[f"mean_{v}"] - centre[v]) / spread[v] for v in shown}
    yield "local_means", measure_theme("Local means", subtitle, "Global z-score", means)
    ratios = {v: statistics[f"sd_{v}"] / spread[v] for v in shown}
    yield (
        "local_sds",
        measure_theme("Local standard deviations", subtitle, "Local ÷ global", ratios),
    )
    pairs, widest = pair_names(model), widest_correlations(statistics, _CORRELATION_PANELS)
    if len(pairs) > _CORRELATION_PANELS:
        settings += f". The {_CORRELATION_PANELS} of {len(pairs):,} pairs that vary most"
    panels = {pairs[name]: column for name, column in widest.items()}
    yield "local_correlations", measure_theme("Local correlations", settings, "Correlation", panels)


@dataclass(frozen=True, eq=False)
class ProfileCurves:
    """Finite scores by bandwidth, as multiples of the least in the profile under each criterion."""

    ratios: dict[str, pd.Series]
    #: The search's candidates, under the model's criterion.
    tried: pd.Series
    #: The widest bandwidth over the narrowest.
    span: float
    #: The ratios worth showing: those of narrow windows can be huge, and would flatten the rest.
    view: tuple[float, float]


def profile_curves(model: "GWPCA", profile: pd.DataFrame) -> ProfileCurves:
    """Put both criteria of a profile, and the model's search, on one scale."""
    if not isinstance(profile, pd.DataFrame) or not {"bandwidth", *CRITERIA} <= set(profile):
        raise TypeError("profile must be a table from bandwidth_profile.")

    def finite(table: pd.DataFrame, column: str) -> pd.Series:
        scores = table.set_index("bandwidth")[column].sort_index().astype(float)
        return scores[np.isfinite(scores)]

    scores = {criterion: finite(profile, criterion) for criterion in CRITERIA}
    if any(curve.empty for curve in scores.values()):
        raise ValueError("Every bandwidth in the profile is too narrow to score. Try wider ones.")
    least = {criterion: curve.min() or 1.0 for criterion, curve in scores.items()}
    ratios = {criterion: curve / least[criterion] for criterion, curve in scores.items()}
    tried = finite(model.cv_history_, "score") / least[model.criterion]
    curves = [curve for curve in (*ratios.values(), tried) if len(curve)]
    low = min(curve.min() for curve in curves)
    high = max(max(curve.iloc[curve.argmin() :].max(), curve.median()) for curve in curves)
    room = max(high - low, 1e-3)
    view = float(low - 0.06 * room), float(high + 0.35 * room)
    # Each curve starts from the last point before it comes into view.
    ratios = {name: c.iloc[max((c <= view[1]).argmax() - 1, 0) :] for name, c in ratios.items()}
    bandwidths = np.concatenate([curve.index for curve in (*ratios.values(), tried)])
    return ProfileCurves(ratios, tried, float(bandwidths.max() / bandwidths.min()), view)
