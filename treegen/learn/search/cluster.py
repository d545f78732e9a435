"""Running joblib's work on a Dask cluster."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from joblib import ParallelBackendBase, parallel_config

from treegen.errors import DeviceError, InputError
from treegen.progress import log
from treegen.words import counted

PATIENCE = 10  # seconds to wait for the scheduler, and then for its first worker


class _Backend(ParallelBackendBase):
    """Each task carries its own data, so the scheduler can hand it to another worker when one dies.

    joblib's own Dask backend parks large arguments on one worker, and fails the run if that one is lost.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self.client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(2, sum(self.client.nthreads().values()))  # joblib keeps the work at home for 1

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None] | None = None) -> Any:
        future = self.client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        return future.result()


@contextlib.contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within this, joblib's tasks go to the Dask scheduler at `address`. None leaves them on local cores."""
    if address is None:
        yield
        return
    try:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'treegen[dask]'") from None
    try:
        # Dask would log a traceback for each task in flight when a connection drops.
        with silence_logging_cmgr(logging.CRITICAL), _connect(address) as client:
            _check_workers(client, address)
            with parallel_config(backend=_Backend(client)):
                yield
    except (CancelledError, ClosedClientError, KilledWorker, OSError) as error:
        raise DeviceError(
            f"The Dask cluster at {address} gave up the work ({type(error).__name__}). "
            "Check that its scheduler is running and read its log, or drop --scheduler."
        ) from error


def _connect(address: str) -> Any:
    from distributed import Client
    from distributed.comm import get_address_host_port

    try:
        get_address_host_port(address)  # a Client takes long to give up on a malformed one
        return Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"There is no Dask scheduler at {address!r} ({error}). Start one with `dask scheduler` and give "
            "the address that it prints, or drop --scheduler."
        ) from None


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except asyncio.TimeoutError:  # which is the built-in one only from Python 3.11
        raise InputError(
            f"The Dask scheduler has no workers. Start one with: dask worker {address}"
        ) from None
    try:
        theirs = list(client.run(version, "treegen").values())
    except PackageNotFoundError:
        theirs = [None]
    if set(theirs) != {version("treegen")}:
        raise InputError(
            f"Every Dask worker needs treegen {version('treegen')}, as here. Install it on each."
        )
    log.info("Working on %s at %s.", counted(len(theirs), "Dask worker"), address)
