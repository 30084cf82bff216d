"""Tells how far long loops have come. Nobody hears it until the command line calls `listen`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class Phase:
    doing: str
    total: int
    done: int = 0


# Gets the phases that are under way, the outermost first.
Listener = Callable[[Sequence[Phase]], None]

_listener: Listener | None = None
_phases: list[Phase] = []


def listen(listener: Listener | None) -> None:
    global _listener
    _listener = listener


@contextmanager
def as_one_step() -> Iterator[None]:
    """Keep quiet about the loops inside, which are small parts of a phase that is counted already."""
    listener = _listener
    listen(None)
    try:
        yield
    finally:
        listen(listener)


def counted(doing: str, items: Collection[T]) -> Iterator[T]:
    """Yield the items, and tell the listener how many are done before each, and when all are."""
    listener = _listener
    if listener is None or len(items) < 2:
        yield from items
        return
    phase = Phase(doing, len(items))
    _phases.append(phase)
    try:
        for item in items:
            listener(_phases)
            yield item
            phase.done += 1
    finally:
        _phases.remove(phase)
    listener(_phases)
