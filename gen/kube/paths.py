"""Addresses of fields inside an object."""

import json
import re
from collections.abc import Iterator
from copy import copy as shallow_copy
from enum import Enum
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast

T = TypeVar("T")

# The one part of a list key that authors may leave to the server.
KEY_DEFAULTS = {"protocol": "TCP"}
_STEP = re.compile(r'\.(?P<name>[\w-]+)|\[(?P<json>0|[1-9]\d*|"(?:[^"\\]|\\["\\])*")\]|\[(?P<item>\w+=[^\]]*)\]')


class Absent(Enum):
    """No value at all. Unlike null and the empty values, which can mean something."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


class Item(NamedTuple):
    """The element of a list that has these values, wherever in the list it stands."""

    key: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, element: dict[str, Any], fields: tuple[str, ...]) -> "Item":
        return cls(tuple((name, element.get(name, KEY_DEFAULTS.get(name))) for name in fields))

    def matches(self, element: Any) -> bool:
        return isinstance(element, dict) and all(
            element.get(name, KEY_DEFAULTS.get(name)) == value for name, value in self.key
        )


Step = str | int | Item
Path = tuple[Step, ...]


def show(path: Path) -> str:
    """For people: `spec.containers[name=web].args[0]`, `metadata.labels["example.com/team"]`."""
    return "".join(map(_show_step, path)).removeprefix(".")


def _show_step(step: Step) -> str:
    if isinstance(step, Item):
        said = [f"{name}={value}" for name, value in step.key if KEY_DEFAULTS.get(name, ABSENT) != value]
        return f"[{','.join(said)}]"
    if isinstance(step, str) and re.fullmatch(r"[\w-]+", step):
        return f".{step}"
    return f"[{json.dumps(step, ensure_ascii=False)}]"


def parse_path(text: str) -> Path:
    """The inverse of `show`."""
    steps: list[Step] = []
    rest = f".{text}"
    while found := _STEP.match(rest):
        if found["item"]:
            pairs = (pair.partition("=") for pair in found["item"].split(","))
            steps.append(Item(tuple((name, int(value) if value.isdecimal() else value) for name, _, value in pairs)))
        else:
            steps.append(found["name"] or json.loads(found["json"]))
        rest = rest[found.end() :]
    if rest:
        raise ValueError(f'{text!r} is not a path such as spec.containers[name=a].env[0] or metadata.labels["a.b/c"]')
    return tuple(steps)


def locate(parent: Any, step: Step) -> str | int | None:
    """The key or index that `step` means in `parent`, if it is there."""
    if isinstance(step, str):
        return step if isinstance(parent, dict) and step in parent else None
    if not isinstance(parent, list):
        return None
    if isinstance(step, int):
        return step if step < len(parent) else None
    return next((index for index, element in enumerate(parent) if step.matches(element)), None)


def get(value: Any, path: Path) -> Any:
    """The value at `path`, or ABSENT."""
    for step in path:
        if (at := locate(value, step)) is None:
            return ABSENT
        value = value[at]
    return value


def without(value: T, path: Path) -> T:
    """A copy that lacks the field, and any parent that held nothing else. The rest is shared."""
    if get(value, path) is ABSENT:
        return value
    copy: Any = shallow_copy(value)
    at = locate(value, path[0])
    if rest := path[1:] and without(copy[at], path[1:]):
        copy[at] = rest
    else:
        del copy[at]
    return cast(T, copy)


def with_value(value: Any, path: Path, new: Any) -> Any:
    """A copy with `new` at `path`. Missing mappings on the way are made, and the rest is shared."""
    if not path:
        return new
    step = path[0]
    if isinstance(step, str):
        parent = value if isinstance(value, dict) else {}
        return {**parent, step: with_value(parent.get(step), path[1:], new)}
    copy, at = list(value), locate(value, step)
    if not isinstance(at, int):
        raise LookupError(show(path))
    copy[at] = with_value(copy[at], path[1:], new)
    return copy


def find(value: Any, pattern: str, at: Path = ()) -> list[tuple[Path, Any]]:
    """The fields below `at` that match a pattern: `[]` is every element, `*` every key."""
    found = [(at, get(value, at))]
    for step in _steps(pattern):
        if step == "[]":
            found = [
                ((*path, index), each)
                for path, parent in found
                if type(parent) is list
                for index, each in enumerate(parent)
            ]
        elif step == "*":
            found = [
                ((*path, key), each) for path, parent in found if type(parent) is dict for key, each in parent.items()
            ]
        else:
            found = [((*path, step), parent[step]) for path, parent in found if type(parent) is dict and step in parent]
        if not found:
            break
    return found


@cache
def _steps(pattern: str) -> list[str]:
    return pattern.replace("[]", ".[]").split(".")


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every scalar and every empty container, with its path."""
    if value and isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, (*path, key))
    else:
        yield path, value
