"""Where runs are carried out: on every local core, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

from skeinway.core.errors import InputError


def open_executor(
    scheduler: str | None = None, workers: int | None = None
) -> AbstractContextManager[Executor]:
    """The workers of the Dask scheduler at an address, or local ones: by default, one a core."""
    if scheduler is None:
        return _local_processes(workers)
    if workers is not None:
        raise InputError("A scheduler has its own workers. Leave out it or their number.")
    return _cluster(scheduler)


class _Pool(ProcessPoolExecutor):
    """Its workers never hear the Ctrl-C that a terminal sends to all. The study ends them."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if not hasattr(signal, "pthread_sigmask"):
            return super().submit(function, *args, **kwargs)
        # This is where a worker starts, and it inherits the mask.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(function, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _local_processes(workers: int | None) -> Iterator[Executor]:
    """They are spawned, because a fork of a process in which JAX has started may deadlock."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = _Pool(workers or cores, context, _end_with, (lifeline,))
    try:
        yield pool
        pool.shutdown()
    finally:
        held.close()
        pool.shutdown(cancel_futures=True)
        lifeline.close()


def _end_with(lifeline: Connection) -> None:
    """End this worker as soon as the study closes the pipe's other end, or is killed."""

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install skeinway[cluster].") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{address}' ({error}). Give the address that "
            "'dask scheduler' prints, or leave it out to use this machine's cores."
        ) from error
    with client:
        yield client.get_executor(pure=False)
