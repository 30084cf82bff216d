"""Shares long runs of per-object work between the processor's cores.

The workers are forked, so they see their input without its being copied. Forking somebody else's program is not safe,
since it may have threads and open connections. So nothing is forked until the command line calls `allow_forking`.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from gen import progress

T = TypeVar("T")
R = TypeVar("R")

LEAST_PER_CORE = 1000
_LARGEST_BATCH = 100
_MOST_CORES = 4  # each one copies the memory that it touches

_may_fork = False
_job: Callable[[slice], list[Any]]  # set in a worker only


def allow_forking() -> None:
    """Let `parallel_map` fork this process from now on, if the system is one where that is safe."""
    global _may_fork
    _may_fork = sys.platform == "linux"


def parallel_map(work: Callable[[T], R], items: Sequence[T], doing: str = "Working") -> list[R]:
    """Return `work(item)` for each item, in order. `doing` says what that is, for the line of progress.

    `work` may run in another process, and even twice. So it must change nothing in memory.
    """
    return parallel_batches(lambda batch: [work(item) for item in batch], items, doing)


def parallel_batches(work: Callable[[Sequence[T]], list[R]], items: Sequence[T], doing: str) -> list[R]:
    """Return a result for each item, like `parallel_map`. Here `work` takes a few neighbouring items at a time."""
    cores = _cores_for(len(items))
    size = min(_LARGEST_BATCH, max(1, len(items) // cores // 10))
    batches = [items[start : start + size] for start in range(0, len(items), size)]

    def do_batch(batch: Sequence[T]) -> list[R]:
        with progress.as_one_step():
            return work(batch)

    def do_share(share: slice) -> list[list[R]]:
        return [do_batch(batch) for batch in progress.counted(doing, batches[share])]

    if cores < 2:
        results = do_share(slice(None))
    else:
        results = _with_workers(do_share, len(batches), cores)
    return [result for batch in results for result in batch]


def _with_workers(do_share: Callable[[slice], list[R]], count: int, cores: int) -> list[R]:
    """Return the results of `count` batches, of which this process does one share and each worker another."""
    import multiprocessing  # which small projects need not wait for
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # Every n-th batch, because neighbours are of one kind and so take about as long as each other.
    shares = [slice(first, None, cores) for first in range(cores)]
    results: list[Any] = [None] * count
    with ProcessPoolExecutor(cores - 1, multiprocessing.get_context("fork"), _start_worker, (do_share,)) as pool:
        futures = [pool.submit(_do_in_worker, share) for share in shares[1:]]
        results[shares[0]] = do_share(shares[0])
        for share, future in zip(shares[1:], futures, strict=True):
            try:
                results[share] = future.result()
            except BrokenExecutor:  # the worker was killed, perhaps for want of memory
                results[share] = do_share(share)
    return results


def _cores_for(items: int) -> int:
    if not _may_fork:
        return 1
    return max(1, min(len(os.sched_getaffinity(0)), _MOST_CORES, items // LEAST_PER_CORE))


def _start_worker(do_share: Callable[[slice], list[Any]]) -> None:
    global _job
    _job = do_share
    progress.listen(None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, end without a traceback
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """End this worker when its parent is killed. It would otherwise wait for ever, and hold the project's lock."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do_in_worker(share: slice) -> list[Any]:
    return _job(share)
