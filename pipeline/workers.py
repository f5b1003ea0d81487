"""Where tasks run: local processes or a Dask cluster, behind one interface."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import wait
from multiprocessing.context import SpawnContext, SpawnProcess
from multiprocessing.process import BaseProcess
from types import ModuleType

from pipeline.settings import PipelineSettings
from warehouse.errors import InputError, RpgError

CONNECT_SECONDS = 20
# A numerical library would otherwise start a thread a core in every worker.
_THREAD_LIMITS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def scheduler_address(settings: PipelineSettings) -> str | None:
    return settings.scheduler or os.environ.get("RPG_SCHEDULER") or None


def local_workers(settings: PipelineSettings) -> int:
    if settings.workers:
        return settings.workers
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def pool(settings: PipelineSettings, *, threads: bool = False) -> Iterator[Executor]:
    """An executor that stops its tasks when the block fails or is interrupted.

    Locally, `threads` saves starting processes, for work that is small or releases the GIL.
    """
    count = local_workers(settings)
    if address := scheduler_address(settings):
        with cluster(address) as executor:
            yield executor
    elif threads or count == 1:
        executor = ThreadPoolExecutor(count)
        try:
            yield executor
        finally:
            executor.shutdown(cancel_futures=True)
    else:
        with _processes(count) as executor:
            yield executor


@contextmanager
def pool_for_few(settings: PipelineSettings, tasks: int) -> Iterator[Executor]:
    """For a few long tasks, which share the cores out. The end of the block stops them."""
    if address := scheduler_address(settings):
        with cluster(address) as executor:
            yield executor
    else:
        cores, before = local_workers(settings), set(multiprocessing.active_children())
        with _processes(min(cores, tasks), threads=max(1, cores // tasks)) as executor:
            yield executor
            _kill_children(but=before)


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A Dask scheduler is set, so run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RpgError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise RpgError(f"Dask has no workers. Start one: dask worker {address}") from None
        # Tasks write files, so equal arguments do not make a call redundant.
        yield client.get_executor(pure=False)


class _Worker(SpawnProcess):
    """It needs only our modules. Python would run the user's script again in it, build and all."""

    def start(self) -> None:
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = script


class _WorkerContext(SpawnContext):
    Process = _Worker


@contextmanager
def _processes(count: int, threads: int = 1) -> Iterator[Executor]:
    before = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, _WorkerContext(), _start_worker, (threads,)) as executor:
        try:
            yield executor
        except BaseException:
            _kill_children(but=before)
            raise


def _kill_children(*, but: set[BaseProcess]) -> None:
    # The workers of a script's background job can inherit a SIGTERM that is ignored.
    for child in set(multiprocessing.active_children()) - but:
        child.kill()


def _start_worker(threads: int) -> None:
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, str(threads)))
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
