"""All the evidence for one fit, gathered for its summary, its report and its files."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..model.estimator import GWPCA, fitted
from ..model.summary import CLOSE_LEAD, section
from ..options import CRITERIA
from .diagnostics import diagnostics as diagnose
from .local_statistics import local_statistics
from .outliers import outliers as find_outliers
from .profile import profile_of
from .stationarity import StationarityTest, stationarity_test


@dataclass(frozen=True, eq=False)
class Evidence:
    """The results of any of the five kinds of evidence, to pass to a summary or a report.

    Build it from results that you have, or let `gather` compute them.

    Examples
    --------
    >>> from gwpca import GWPCA, Evidence, datasets
    >>> X, coords, _ = datasets.make_local_factors(64, 5, random_state=0)
    >>> model = GWPCA(bandwidth=30).fit(X, coords)
    >>> evidence = Evidence.gather(model, permutations=99, diagnostics=True)
    >>> "Stationarity test" in model.summary(evidence)
    True
    """

    stationarity: StationarityTest | None = None
    diagnostics: pd.DataFrame | None = None
    outliers: pd.DataFrame | None = None
    statistics: pd.DataFrame | None = None
    profile: pd.DataFrame | None = None

    @classmethod
    def gather(
        cls,
        model: GWPCA,
        *,
        permutations: int = 0,
        reselect_bandwidth: bool = False,
        random_state: int | None = None,
        diagnostics: bool = False,
        outliers: bool = False,
        statistics: bool = False,
        profile: bool = False,
    ) -> Self:
        """Compute the kinds asked for. Any `permutations` ask for the stationarity test."""
        test = None
        if permutations:
            test = stationarity_test(
                model,
                permutations,
                reselect_bandwidth=reselect_bandwidth,
                random_state=random_state,
            )
        return cls(
            test,
            diagnose(model) if diagnostics else None,
            find_outliers(model) if outliers else None,
            local_statistics(model) if statistics else None,
            profile_of(fitted(model).problem) if profile else None,
        )

    def check(self, model: GWPCA) -> None:
        """Raise unless the rows and components of each kind are those of `model`."""
        observed, test = fitted(model).problem.space.observed, self.stationarity
        tables = [
            ("diagnostics", self.diagnostics, model.index_),
            ("outliers", self.outliers, observed.index),
            ("statistics", self.statistics, model.index_),
        ]
        for name, table, index in tables:
            if table is not None and not (
                isinstance(table, pd.DataFrame) and table.index.equals(index)
            ):
                raise ValueError(
                    f"The {name} are not a table of this model's {len(index):,} rows. "
                    "Compute them from the same model, and keep every row in its order."
                )
        if test is not None and not (
            isinstance(test, StationarityTest)
            and test.local_pvalue.shape == model.local_pv_.shape
            and np.allclose(
                test.statistic, model.var_[model.valid_, : len(test.statistic)].std(0, ddof=1)
            )
        ):
            raise ValueError("That is not this model's test. Use stationarity_test(model).")

    def to_frame(self, model: GWPCA) -> pd.DataFrame:
        """The evidence that belongs to the locations of `model`, with a row for each.

        The test gives ``local_p_PC1`` and ``significant_PC1`` for each component. Outliers belong
        to observations, so they are left out where the model has `eval_coords`.
        """
        self.check(model)
        columns = {}
        if test := self.stationarity:
            for c in range(len(test.statistic)):
                columns[f"local_p_PC{c + 1}"] = test.local_pvalue[:, c]
                columns[f"significant_PC{c + 1}"] = test.local_significant[:, c]
        outliers = self.outliers if fitted(model).at_observations else None
        tables = [pd.DataFrame(columns, model.index_), self.diagnostics, outliers, self.statistics]
        return pd.concat(tables, axis="columns")

    def summary(self) -> str:
        parts = [] if self.stationarity is None else [self.stationarity.summary()]
        for table, describe in [
            (self.diagnostics, _describe_diagnostics),
            (self.outliers, _describe_outliers),
            (self.statistics, _describe_statistics),
            (self.profile, _describe_profile),
        ]:
            if table is not None:
                parts.append(describe(table))
        return "\n\n".join(parts)


def evidence_for(model: GWPCA, evidence: Evidence | None) -> Evidence:
    """Check an ``evidence=`` argument, for which None is no evidence."""
    if evidence is None:
        return Evidence()
    if not isinstance(evidence, Evidence):
        raise TypeError(
            f"evidence must be an Evidence, not a {type(evidence).__name__}. "
            "Wrap results that you have, as in Evidence(stationarity=test, outliers=table)."
        )
    evidence.check(model)
    return evidence


def widest_correlations(statistics: pd.DataFrame, most: int) -> pd.DataFrame:
    """The local correlations with the widest range, widest first."""
    pairs = statistics.loc[:, statistics.columns.str.startswith("corr_")]
    return pairs.iloc[:, np.argsort((pairs.min() - pairs.max()).to_numpy(), kind="stable")[:most]]


def _spread(table: pd.DataFrame) -> pd.DataFrame:
    median = table.dropna(axis="columns", how="all").median()  # pandas 2 warns of an empty one
    return pd.DataFrame({"min": table.min(), "median": median, "max": table.max()}, table.columns)


def _describe_diagnostics(table: pd.DataFrame) -> str:
    table = table[table["components_for_80"].notna()]
    components = [name.removeprefix("gap_") for name in table if name.startswith("gap_")]
    doubts = pd.DataFrame(
        {
            "inseparable": [np.sum(~table[f"separable_{c}"]) for c in components],
            f"lead under {CLOSE_LEAD}": [
                np.sum(table[f"margin_{c}"] < CLOSE_LEAD) for c in components
            ],
            "at a seam": [np.sum(table[f"seam_{c}"]) for c in components],
            "median angle to global": [table[f"angle_{c}"].median() for c in components],
        },
        components,
    )
    windows = _spread(table[["effective_sample_size", "condition_number", "components_for_80"]])
    return f"{section('Windows', windows, 1)}\n\n{section('Locations in doubt', doubts, 1)}"


def _describe_outliers(table: pd.DataFrame) -> str:
    distances = table[["score_distance", "orthogonal_distance"]]
    spread = _spread(distances)
    if cutoffs := table.attrs.get("cutoffs"):
        spread["cut-off"] = pd.Series(cutoffs)
        spread["beyond it"] = (distances > spread["cut-off"]).sum()
    found = table["outlier"]
    return section(
        f"Outliers: {found.sum():,} of {len(found):,} observations ({found.mean():.1%})", spread
    )


def _describe_statistics(table: pd.DataFrame) -> str:
    correlation = table.columns.str.startswith("corr_")
    levels, widest = _spread(table.loc[:, ~correlation]), _spread(widest_correlations(table, 5))
    return (
        f"{section('Local means and standard deviations', levels, 3)}\n\n"
        f"{section('The local correlations that vary most', widest)}"
    )


def _describe_profile(table: pd.DataFrame) -> str:
    best = table.iloc[[table[criterion].argmin() for criterion in CRITERIA]]
    return section(
        f"The least score among {len(table):,} bandwidths",
        best.set_axis([f"by {criterion}" for criterion in CRITERIA]),
    )
