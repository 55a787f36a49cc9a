"""``--scheduler``: do the work on a Dask cluster."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING

import joblib

if TYPE_CHECKING:
    from distributed import Client

ANSWER_SECONDS = 5
WORKER_SECONDS = 60  # a cluster that scales on demand has to start one first


@contextmanager
def working_on(address: str | None) -> Iterator[None]:
    """Send the work within to the scheduler at `address`, or with None keep it here."""
    if address is None:
        yield
        return
    with _connect(address) as client:
        _check_workers(client, address)
        with joblib.parallel_config(backend="dask", client=client):
            yield


def _connect(address: str) -> "Client":
    try:
        import distributed
    except ImportError:
        raise ValueError("--scheduler needs Dask. Run: pip install distributed") from None

    async def greet() -> None:
        async with distributed.rpc(address) as scheduler:
            await asyncio.wait_for(scheduler.identity(), ANSWER_SECONDS)

    try:
        # A client's own timeout ends once a port accepts it, whether or not anything then answers.
        asyncio.run(greet())
        return distributed.Client(address, timeout=ANSWER_SECONDS)
    except ValueError as error:
        raise ValueError(
            f"--scheduler takes an address such as tcp://head:8786, not {address!r} ({error})."
        ) from None
    except OSError:
        raise OSError(
            f"No Dask scheduler answered at {address} within {ANSWER_SECONDS} seconds. Check the "
            "address and that the scheduler is running, or leave out --scheduler."
        ) from None


def _check_workers(client: "Client", address: str) -> None:
    """Ask a worker for its gwpca, since it must run the same code as this process."""
    try:
        theirs = client.submit(version, "gwpca", pure=False).result(WORKER_SECONDS)
    except PackageNotFoundError:
        theirs = None
    except TimeoutError:
        raise OSError(
            f"No worker of {address} took a task within {WORKER_SECONDS} seconds. "
            f"Start one with: dask worker {address}"
        ) from None
    if theirs != version("gwpca"):
        raise ValueError(
            f"A worker of {address} has {f'gwpca {theirs}' if theirs else 'no gwpca'}. "
            f"Install gwpca {version('gwpca')} on every worker."
        )
