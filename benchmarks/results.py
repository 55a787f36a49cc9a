"""Rows of results, the machine that gave them, and the scaling chart."""

import platform
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import joblib

from .contenders import gwmodel_version
from .measure import Timing

HEADER = (
    "| Work | gwpca | Against | Its time | Figure | Floor | Goal | Check |\n"
    "|---|---|---|---|---|---|---|---|"
)


@dataclass(frozen=True)
class Row:
    """One comparison. The `figure` is a speed-up, or with `cost` something to keep low."""

    work: str
    ours: Timing
    against: str = ""
    theirs: Timing | None = None
    figure: float | None = None
    floor: float | None = None
    goal: float | None = None
    cost: bool = False
    unit: str = "×"
    check: str = ""
    agrees: bool = True
    size: int | None = None  # puts the row on the scaling chart

    def meets(self, target: float | None) -> bool:
        if target is None or self.figure is None:
            return True
        return self.figure <= target if self.cost else self.figure >= target

    @property
    def holds(self) -> bool:
        return self.agrees and self.meets(self.floor)

    def without_answers(self) -> "Row":
        theirs = self.theirs and replace(self.theirs, answer=None)
        return replace(self, ours=replace(self.ours, answer=None), theirs=theirs)

    def markdown(self) -> str:
        figure = "" if self.figure is None else f"**{number(self.figure)}{self.unit}**"
        cells = [self.work, _timing(self.ours), self.against, _timing(self.theirs), figure]
        cells += [self._target(self.floor), self._target(self.goal)]
        return f"| {' | '.join(cells)} | {self.check}{'' if self.agrees else ' (WRONG)'} |"

    def _target(self, target: float | None) -> str:
        if target is None:
            return ""
        return (
            f"{'≤ ' * self.cost}{target:,g}{self.unit}{'' if self.meets(target) else ' (missed)'}"
        )


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.2g}".rstrip(".")


def duration(seconds: float) -> str:
    return f"{number(seconds)} s" if seconds >= 0.9995 else f"{number(1000 * seconds)} ms"


def _timing(timing: Timing | None) -> str:
    if timing is None:
        return ""
    return duration(timing.seconds) + (f", {timing.megabytes:,.0f} MB" if timing.megabytes else "")


def environment() -> dict[str, str]:
    from llvmlite.binding import get_host_cpu_name

    facts = {
        "processor": f"{platform.machine()} ({get_host_cpu_name()}), {joblib.cpu_count()} cores",
        "system": platform.system(),
        "Python": platform.python_version(),
    }
    for name in ("gwpca", "numpy", "scipy", "numba", "scikit-learn", "pygwrx", "xeofs"):
        try:
            facts[name] = version(name)
        except PackageNotFoundError:
            facts[name] = "not installed"
    return facts | {"GWmodel": gwmodel_version() or "not installed (or no Rscript on the PATH)"}


def draw_scaling(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    curves: dict[str, dict[int, float]] = {}
    for row in rows:
        if row.size:
            curves.setdefault("gwpca", {})[row.size] = row.ours.seconds
            if row.theirs and not row.cost:
                curves.setdefault(row.against, {})[row.size] = row.theirs.seconds
    if not curves:
        return
    figure = Figure((7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, curve), colour in zip(
        curves.items(), ["#0072b2", "#d55e00", "#009e73"], strict=False
    ):
        sizes, seconds = zip(*sorted(curve.items()), strict=True)
        axes.loglog(sizes, seconds, "o-", color=colour, label=name)
        above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center", "color": colour}
        axes.annotate(duration(seconds[-1]), (sizes[-1], seconds[-1]), **above)
    axes.set(
        xlabel="Locations", ylabel="Seconds", title="Search and fit: 10 variables, 3 components"
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.margins(0.08, 0.1)
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=130)
