"""Paths to the fields of an object, and functions that read, set and remove a field by its path."""

import json
import re
from collections.abc import Iterator
from copy import copy as shallow_copy
from enum import Enum
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar, cast

from gen.words import before_colon

T = TypeVar("T")

# The one part of a list key that authors may leave to the server.
KEY_DEFAULTS = {"protocol": "TCP"}
_STEP = re.compile(r'\.(?P<name>[\w-]+)|\[(?P<json>0|[1-9]\d*|"(?:[^"\\]|\\["\\])*")\]|\[(?P<item>\w+=[^\]]*)\]')


class Absent(Enum):
    """The type of ABSENT, which marks a missing field. Null and empty values differ from it, and can have a meaning."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


class Item(NamedTuple):
    """A path step that selects a list element by the values of its key fields, and not by its index."""

    key: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, element: dict[str, Any], fields: tuple[str, ...]) -> "Item":
        """Return the step that selects this element by these fields."""
        return cls(tuple((name, element.get(name, KEY_DEFAULTS.get(name))) for name in fields))

    def matches(self, element: Any) -> bool:
        return isinstance(element, dict) and all(
            element.get(name, KEY_DEFAULTS.get(name)) == value for name, value in self.key
        )


Step = str | int | Item
Path = tuple[Step, ...]


def format_path(path: Path) -> str:
    """Format a path for people: `spec.containers[name=web].args[0]`, `metadata.labels["example.com/team"]`."""
    return "".join(map(_show_step, path)).removeprefix(".")


def format_wrong_path(path: Path) -> str:
    """Format the path of a field that is at fault. Its key may have swallowed a secret value, so that is cut short."""
    if path and isinstance(path[-1], str):
        return format_path((*path[:-1], before_colon(path[-1])))
    return format_path(path)


def _show_step(step: Step) -> str:
    if isinstance(step, Item):
        pairs = [f"{name}={value}" for name, value in step.key if KEY_DEFAULTS.get(name, ABSENT) != value]
        return f"[{','.join(pairs)}]"
    if isinstance(step, str) and re.fullmatch(r"[\w-]+", step):
        return f".{step}"
    return f"[{json.dumps(step, ensure_ascii=False)}]"


def parse_path(text: str) -> Path:
    """Parse a path as `format_path` formats it. Raises ValueError if the text is not a path."""
    steps: list[Step] = []
    rest = f".{text}"
    while found := _STEP.match(rest):
        steps.append(_parse_step(found))
        rest = rest[found.end() :]
    if rest:
        raise ValueError(f'{text!r} is not a path such as spec.containers[name=a].env[0] or metadata.labels["a.b/c"]')
    return tuple(steps)


def _parse_step(found: re.Match[str]) -> Step:
    if found["name"]:
        return found["name"]
    if found["json"]:
        index_or_key: int | str = json.loads(found["json"])
        return index_or_key
    key = []
    for pair in found["item"].split(","):
        name, _, value = pair.partition("=")
        key.append((name, int(value) if value.isdecimal() else value))
    return Item(tuple(key))


def locate(parent: Any, step: Step) -> str | int | None:
    """Return the key or index that `step` selects in `parent`, or None if it selects nothing."""
    if isinstance(step, str):
        return step if isinstance(parent, dict) and step in parent else None
    if not isinstance(parent, list):
        return None
    if isinstance(step, int):
        return step if step < len(parent) else None
    for index, element in enumerate(parent):
        if step.matches(element):
            return index
    return None


def get(value: Any, path: Path) -> Any:
    """Return the value at `path`, or ABSENT."""
    for step in path:
        if type(step) is str and type(value) is dict:  # which it nearly always is
            value = value.get(step, ABSENT)
        elif (key := locate(value, step)) is not None:
            value = value[key]
        else:
            return ABSENT
    return value


def without(value: T, path: Path) -> T:
    """Return a copy without the field at `path`, and without any parent that held nothing else.

    The copy shares all other values with the original.
    """
    if get(value, path) is ABSENT:
        return value
    copy: Any = shallow_copy(value)
    key = locate(value, path[0])
    remainder = without(copy[key], path[1:]) if len(path) > 1 else None
    if remainder:
        copy[key] = remainder
    else:
        del copy[key]
    return cast(T, copy)


def with_value(value: Any, path: Path, new: Any) -> Any:
    """Return a copy with `new` at `path`.

    Missing mappings on the way are created. The copy shares all other values with the original.
    """
    if not path:
        return new
    step = path[0]
    if isinstance(step, str):
        parent = value if isinstance(value, dict) else {}
        return {**parent, step: with_value(parent.get(step), path[1:], new)}
    copy = list(value)
    index = locate(value, step)
    if not isinstance(index, int):
        raise LookupError(format_path(path))
    copy[index] = with_value(copy[index], path[1:], new)
    return copy


def find(value: Any, pattern: str, at: Path = ()) -> list[tuple[Path, Any]]:
    """Return the path and value of each field below `at` that matches a pattern.

    In a pattern such as `volumes[].*.secretName`, `[]` is every element of a list and `*` every key of a mapping.
    """
    first_keys, steps = _pattern_steps(pattern)
    if at:
        value = get(value, at)
    for key in first_keys:  # where most searches end
        if type(value) is not dict or key not in value:
            return []
        value = value[key]
    found = [(at + first_keys, value)]
    for step in steps:
        parents = found
        found = []
        for path, parent in parents:
            if step == "[]":
                if type(parent) is list:
                    for index, child in enumerate(parent):
                        found.append(((*path, index), child))
            elif type(parent) is dict:
                if step == "*":
                    for key, child in parent.items():
                        found.append(((*path, key), child))
                elif step in parent:
                    found.append(((*path, step), parent[step]))
        if not found:
            break
    return found


@cache
def _pattern_steps(pattern: str) -> tuple[tuple[str, ...], list[str]]:
    """Return the keys with which a pattern starts, and its steps from the first `[]` or `*` on."""
    steps = pattern.replace("[]", ".[]").split(".")
    first_keys = tuple(takewhile(lambda step: step not in ("[]", "*"), steps))
    return first_keys, steps[len(first_keys) :]


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield the path and value of every scalar and every empty container."""
    if value and isinstance(value, dict | list):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        for key, child in entries:
            yield from leaves(child, (*path, key))
    else:
        yield path, value


def positions(value: Any, path: Path) -> tuple[str | int, ...]:
    """Return the keys and indexes along a path, as far as it leads."""
    keys = []
    for step in path:
        key = locate(value, step)
        if key is None:
            break
        keys.append(key)
        value = value[key]
    return tuple(keys)
