"""Counts what one run of a template does, and stops it at limits that are the same on every machine."""

from collections.abc import Callable, ItemsView, KeysView, ValuesView
from typing import Any, TypeVar

T = TypeVar("T")

SIZE_LIMIT = 16 << 20  # characters in the output, or in any one value
STEP_LIMIT = 5_000_000  # a step is about one name, operator or filter
BIT_LIMIT = 10_000  # in a whole number

_ELEMENT_SIZE = 8  # what an element adds to a collection's size, beside its own
_COPIED_PER_STEP = 64
_COLLECTIONS = (list, tuple, dict, set, range, KeysView, ValuesView, ItemsView)


class OverBudget(Exception):
    """A template does too much. The message says of what."""


def check_size(size: float) -> None:
    if size > SIZE_LIMIT:
        raise OverBudget(f"the output, or a value in it, is larger than the limit of {SIZE_LIMIT >> 20} MiB")


def check_bits(bits: float) -> None:
    if bits > BIT_LIMIT:
        raise OverBudget(f"a number is larger than the limit of {BIT_LIMIT:,} bits")


class Budget:
    def __init__(self) -> None:
        self._steps = 0
        # By id. Templates cannot change a collection, and holding on to it keeps its id from being used again.
        self._sizes: dict[int, tuple[Any, int]] = {}

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > STEP_LIMIT:
            raise OverBudget(f"the template takes more than the limit of {STEP_LIMIT:,} steps, and may never end")

    def copy(self, value: T) -> T:
        """Count a value that is copied or compared whole, refuse it if it is too large, and return it."""
        size = self.size_of(value)
        check_size(size)
        self.spend(size // _COPIED_PER_STEP)
        return value

    def scan(self, value: Any) -> None:
        """Count a value that is gone through element by element, or character by character."""
        if isinstance(value, str):
            self.spend(len(value) // _ELEMENT_SIZE)
        elif isinstance(value, _COLLECTIONS):
            self.spend(len(value))

    def keep(self, value: T) -> T:
        """Count a new value, which shares its elements with older ones, refuse it if it is too large, and return it."""
        if isinstance(value, str):
            check_size(len(value))
            self.spend(len(value) // _COPIED_PER_STEP)
        elif isinstance(value, int):
            check_bits(value.bit_length())
        else:
            check_size(self.size_of(value))
        return value

    def build(self, size: int, make: Callable[[], T]) -> T:
        """Make a sequence whose size is known beforehand, unless that is too large."""
        check_size(size)
        value = make()
        if isinstance(value, list | tuple):
            self.spend(len(value) // _ELEMENT_SIZE)
            self._sizes[id(value)] = (value, size)
            return value
        return self.keep(value)

    def size_of(self, value: Any) -> int:
        """Return about how many characters a value has when it is written out."""
        if isinstance(value, str | bytes):
            return len(value)
        if isinstance(value, int):
            return value.bit_length() // 3
        if not isinstance(value, _COLLECTIONS):
            return 0
        if id(value) not in self._sizes:
            size = len(value) * _ELEMENT_SIZE
            check_size(size)
            if not isinstance(value, range):
                self.spend(len(value))
                size += sum(map(self.size_of, value))
            if isinstance(value, dict):
                size += sum(map(self.size_of, value.values()))
            self._sizes[id(value)] = (value, size)
        return self._sizes[id(value)][1]
