"""Running blocks of work on threads, or on whichever joblib back end the user has chosen."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any, Self, TypeVar

import joblib
import numpy as np
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")

_PATIENCE = 1.0  # seconds before a progress bar appears
_PART = 2**13
_thread = threading.local()


class Workers(AbstractContextManager):
    """Runs the jobs of one public call.

    Threads come from a pool of our own, since each `joblib.Parallel` call waits up to 10 ms and a
    search makes dozens of shorter ones. A progress bar shows on a terminal, or always if `verbose`;
    `verbose=None` never shows one.
    """

    def __init__(self, n_jobs: int | None = 1, verbose: bool | None = None) -> None:
        self._backend, configured = get_active_backend(prefer="threads")
        self._n_jobs = n_jobs or configured or 1
        self._verbose = verbose
        self._started = time.monotonic()
        self._cancelled = threading.Event()
        self._pool: ThreadPoolExecutor | None = None
        self._bar: Any = None
        self._cluster = None
        if client := getattr(self._backend, "client", None):
            from .cluster import Cluster

            self._cluster = Cluster(client)

    @classmethod
    def serial(cls) -> Self:
        """For work inside a job."""
        with joblib.parallel_config(backend="sequential"):
            return cls()

    def __exit__(self, *exception: object) -> None:
        self._cancelled.set()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._bar is not None:
            self._bar.close()
        if self._cluster:
            self._cluster.close()

    def map(
        self, task: Callable[[Any, Job], Result], shared: object, jobs: Sequence[Job], label: str
    ) -> Iterator[Result]:
        """``task(shared, job)`` for each job, in order. `shared` travels to a cluster only once."""
        for done, result in enumerate(self._results(task, shared, jobs), start=1):
            self._show(label, done, len(jobs))
            yield result

    def _results(self, task: Callable, shared: object, jobs: Sequence) -> Iterator:
        if self._cluster:
            submit = partial(self._cluster.submit, task, shared)
            return _in_order(submit, jobs, self._cluster.threads())
        if getattr(self._backend, "supports_sharedmem", False):
            return self.map_here(partial(task, shared), jobs)
        parallel = joblib.Parallel(self._n_jobs, return_as="generator")
        return parallel(joblib.delayed(task)(shared, job) for job in jobs)

    def map_here(self, task: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """``task(job)`` for each job, in order, on this machine's threads."""
        threads = self._n_jobs if self._n_jobs > 0 else _processors() + 1 + self._n_jobs
        if threads <= 1 or len(jobs) == 1:
            return map(task, jobs)
        if self._pool is None:
            remember = partial(setattr, _thread, "cancelled", self._cancelled)
            self._pool = ThreadPoolExecutor(threads, initializer=remember)
        pool = self._pool
        return _in_order(lambda job: pool.submit(task, job), jobs, threads)

    def in_parts(self, task: Callable[[slice], object], size: int) -> None:
        """``task(part)`` on this machine's threads, for parts that cover ``range(size)``."""
        parts = [slice(start, start + _PART) for start in range(0, size, _PART)]
        deque(self.map_here(task, parts), maxlen=0)

    def take(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """``values[rows]``, whose scattered reads are worth sharing out."""
        taken = np.empty((len(rows), *values.shape[1:]), values.dtype)
        self.in_parts(lambda part: values.take(rows[part], 0, taken[part], "clip"), len(rows))
        return taken

    def _show(self, label: str, done: int, total: int) -> None:
        stop_if_cancelled()
        if self._bar is None:
            if self._verbose is None or time.monotonic() - self._started < _PATIENCE:
                return
            from tqdm import tqdm

            quiet = False if self._verbose and sys.stderr else None  # None: unless on a terminal
            layout = "{desc}: {percentage:3.0f}%|{bar:30}| {elapsed}<{remaining}"
            self._bar = tqdm(desc=label, total=total, leave=False, disable=quiet, bar_format=layout)
        if done == 1 and not self._bar.disable:
            self._bar.set_description_str(label, refresh=False)
            self._bar.reset(total)
        self._bar.update(done - self._bar.n)


def stop_if_cancelled() -> None:
    """Lets a long job end early, once its caller has failed or been interrupted."""
    cancelled = getattr(_thread, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


def _in_order(submit: Callable[[Job], Any], jobs: Sequence[Job], threads: int) -> Iterator[Any]:
    """The jobs' results. Only a few jobs run ahead, or their results could fill the memory."""
    running: deque = deque()
    for job in jobs:
        running.append(submit(job))
        if len(running) > 8 * threads:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


_processors = cache(joblib.cpu_count)
_libraries = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_holders: list[Any] = []


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keeps LAPACK's rounding, and its speed, independent of the threads around it.

    The limit is the whole process's, so the last thread to leave restores what the first found.
    """
    with _blas_lock:
        first = not _blas_holders
        _blas_holders.append(_libraries().limit(limits=1, user_api="blas") if first else None)
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_holders.pop():
                limit.restore_original_limits()
