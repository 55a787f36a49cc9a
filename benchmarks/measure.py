"""Time and peak memory, each in a process of its own."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

ENOUGH_SECONDS = 2.0


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float | None = None
    answer: Any = None


def median_time(call: Callable[[], Any], enough: float = ENOUGH_SECONDS) -> Timing:
    """Repeat a call for about `enough` seconds, and at least once."""
    times: list[float] = []
    while sum(times) < enough and len(times) < 101:
        answer = None  # or it would count towards the next call's memory
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return Timing(statistics.median(times), peak_megabytes(), answer)


def peak_megabytes() -> float | None:
    """This process's greatest resident memory so far, where Linux tells it."""
    status = Path("/proc/self/status")
    if not status.exists():
        return None
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
