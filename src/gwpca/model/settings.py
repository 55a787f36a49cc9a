"""The estimator's parameters, checked."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from .. import messages, options
from ..engine.kernels import BY_NAME, Kernel
from ..engine.sample import KernelFunction, Method, Weighting


@dataclass(frozen=True)
class Settings:
    method: Method
    kernel: Kernel | KernelFunction
    kernel_name: str
    bandwidth: Any  # checked against the data; None to search
    bounds: Any  # likewise
    adaptive: bool
    standardise: bool
    criterion: str
    metric: str
    metric_params: Any  # checked with the coordinates
    sign: str
    anchor: object
    n_jobs: int | None
    verbose: bool

    @classmethod
    def of(cls, estimator: Any) -> Self:
        for name in ("adaptive", "compute_scores", "verbose", "robust"):
            check_flag(name, getattr(estimator, name))
        local = isinstance(estimator.scaling, str) and estimator.scaling == "local"
        if not local and not isinstance(estimator.scaling, bool | np.bool_):
            raise ValueError(f"scaling must be True, False or 'local', not {estimator.scaling!r}.")
        if estimator.n_jobs is not None and not check_integer("n_jobs", estimator.n_jobs):
            raise ValueError("n_jobs cannot be 0. Use 1 for one thread, or -1 for all.")
        kernel, bandwidth = estimator.kernel, estimator.bandwidth
        if callable(kernel):
            kernel_name = getattr(kernel, "__name__", "custom")
        else:
            kernel_name = _choice("kernel", kernel, options.KERNELS)
            kernel = BY_NAME[kernel_name]
        if isinstance(bandwidth, str):
            if bandwidth.strip().lower() != "cv":
                raise ValueError(f"bandwidth must be 'cv' or a number, not {bandwidth!r}.")
            bandwidth = None
        sign = _choice("sign", estimator.sign, options.SIGNS)
        if sign == "largest" and estimator.anchor is not None:
            raise ValueError("sign='largest' leaves no room for an anchor. Use sign='spatial'.")
        method = Method(
            components=check_integer("n_components", estimator.n_components, least=1),
            correlate=local,
            robust=bool(estimator.robust),
            direct=_choice("svd_solver", estimator.svd_solver, options.SOLVERS) == "full",
        )
        return cls(
            method=method,
            kernel=kernel,
            kernel_name=kernel_name,
            bandwidth=bandwidth,
            bounds=estimator.bandwidth_bounds,
            adaptive=bool(estimator.adaptive),
            standardise=bool(estimator.scaling),
            criterion=_choice("criterion", estimator.criterion, options.CRITERIA),
            metric=_choice("metric", estimator.metric, options.METRICS),
            metric_params=estimator.metric_params,
            sign=sign,
            anchor=estimator.anchor,
            n_jobs=estimator.n_jobs,
            verbose=bool(estimator.verbose),
        )

    def weighting(self, bandwidth: float) -> Weighting:
        return Weighting(self.kernel, bandwidth, self.adaptive)

    def check_bandwidth(self, bandwidth: Any, n: int, name: str = "bandwidth") -> float:
        """A count from 2 to n, or a positive distance."""
        if isinstance(bandwidth, bool | np.bool_) or not isinstance(bandwidth, Real):
            raise TypeError(f"{name} must be a number, not {bandwidth!r}.")
        value = float(bandwidth)
        if not self.adaptive:
            if not value > 0:
                raise ValueError(f"A fixed {name} must be a distance above 0, not {bandwidth}.")
            return value
        if not (2 <= value <= n and value == math.floor(value)):
            raise ValueError(
                f"An adaptive {name} is a whole number of neighbours from 2 to {n:,}, the number "
                f"of rows, not {bandwidth}. For a distance, set adaptive=False."
            )
        return int(value)


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")


def check_integer(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> int:
    if isinstance(value, bool | np.bool_) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if not least <= int(value) <= most:
        span = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be {span}, not {value}.")
    return int(value)


def _choice(name: str, value: object, choices: tuple[str, ...]) -> str:
    if isinstance(value, str) and value.strip().lower() in choices:
        return value.strip().lower()
    raise (ValueError if isinstance(value, str) else TypeError)(
        f"{name} must be one of {messages.listing(choices)}, not {value!r}."
        f"{messages.suggestion(value, choices)}"
    )
