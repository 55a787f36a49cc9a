"""Running jobs on the Dask cluster that joblib has been pointed at.

Through `joblib.Parallel`, the data would travel again for each candidate bandwidth, and be lost
with the worker that held it. As a plugin it goes once to each worker, also to one that joins late
or restarts, and any job can run anywhere.
"""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from distributed import Client, Future, WorkerPlugin, get_worker


class _Held(WorkerPlugin):
    def __init__(self, shared: object) -> None:
        self.shared = shared


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._sent: dict[int, tuple[str, object]] = {}  # holding the object keeps its id unique

    def threads(self) -> int:
        return sum(self._client.nthreads().values())

    def submit(self, task: Callable, shared: object, job: object) -> Future:
        if id(shared) not in self._sent:
            name = f"gwpca-{uuid4().hex}"
            self._sent[id(shared)] = name, shared
            self._client.register_plugin(_Held(shared), name)
        name = self._sent[id(shared)][0]
        return self._client.submit(_run, task, name, job, key=f"gwpca-{uuid4().hex}")

    def close(self) -> None:
        while self._sent and self._client.status == "running":
            self._client.unregister_worker_plugin(self._sent.popitem()[1][0])


def _run(task: Callable, name: str, job: object) -> Any:
    held: Any = get_worker().plugins[name]
    return task(held.shared, job)
