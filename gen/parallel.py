"""Shares long runs of per-object work between the processor's cores."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
LEAST_PER_CORE = 1000
_MOST_CORES = 4  # each one copies the memory that it touches


def parallel_map(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Like `map`, for work that changes nothing. Forked helpers see the input without its being copied."""
    available = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1  # elsewhere, forking is not safe
    cores = min(available, _MOST_CORES, len(items) // LEAST_PER_CORE)
    if cores < 2:
        return list(map(work, items))
    context, helpers = multiprocessing.get_context("fork"), []
    try:
        for share in range(1, cores):
            reader, writer = context.Pipe(duplex=False)
            helper = context.Process(target=_help, args=(work, items[share::cores], reader, writer), daemon=True)
            helper.start()
            writer.close()
            helpers.append((helper, reader))
        shares = [list(map(work, items[::cores]))]
        for share, (_, reader) in enumerate(helpers, start=1):
            try:
                shares.append(reader.recv())
            except EOFError:  # whatever stopped it will be raised here, in full
                shares.append(list(map(work, items[share::cores])))
    finally:
        for helper, reader in helpers:
            reader.close()
            helper.kill()
            helper.join()
    return [shares[index % cores][index // cores] for index in range(len(items))]


def _help(work: Callable[[T], R], items: Sequence[T], reader: Connection, writer: Connection) -> None:
    reader.close()  # so that it cannot wait for ever on a parent that was killed
    with suppress(BaseException):
        writer.send(list(map(work, items)))
