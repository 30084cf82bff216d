"""Shares long runs of per-object work between the processor's cores.

The workers are forked, so they see their input without its being copied. Forking somebody else's program is not safe,
since it may have threads and open connections. So nothing is forked until the command line calls `allow_forking`.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

LEAST_PER_CORE = 1000
_MOST_CORES = 4  # each one copies the memory that it touches

_may_fork = False
_job: tuple[Callable[[Any], Any], Sequence[Any]]  # set in a worker only


def allow_forking() -> None:
    """Let `parallel_map` fork this process from now on, if the system is one where that is safe."""
    global _may_fork
    _may_fork = sys.platform == "linux"


def parallel_map(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return `work(item)` for each item, in order. `work` must change nothing, since it may run in another process."""
    cores = _cores_for(len(items))
    if cores < 2:
        return [work(item) for item in items]

    from concurrent.futures import ProcessPoolExecutor  # which small projects need not wait for

    # Every n-th item, because neighbours are of one kind and so take about as long as each other.
    shares = [slice(first, None, cores) for first in range(cores)]
    context = multiprocessing.get_context("fork")
    results: list[Any] = [None] * len(items)
    with ProcessPoolExecutor(cores - 1, context, _start_worker, (work, items)) as pool:
        futures: list[Future[list[R]]] = [pool.submit(_do_share, share) for share in shares[1:]]
        results[shares[0]] = [work(item) for item in items[shares[0]]]
        for share, future in zip(shares[1:], futures, strict=True):
            try:
                results[share] = future.result()
            except BrokenExecutor:  # the worker was killed, perhaps for want of memory
                results[share] = [work(item) for item in items[share]]
    return results


def _cores_for(items: int) -> int:
    if not _may_fork:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_CORES, items // LEAST_PER_CORE)


def _start_worker(work: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _job
    _job = (work, items)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, end without a traceback
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """End this worker when its parent is killed. It would otherwise wait for ever, and hold the project's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do_share(share: slice) -> list[Any]:
    work, items = _job
    return [work(item) for item in items[share]]
