"""Finds out which value sets which field, whatever the template or the chart does in between.

Each value gets a mark, the app is rendered again, and the marks show where they went.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gen.equality import is_same
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, Path, get, leaves
from gen.kube.text_patterns import Slot

_MARK = re.compile(r"zq\d+z")
_FIRST_NUMBER = 613  # which is unusual, and small enough for a chart that loops over its replicas


class FieldOf(NamedTuple):
    ref: Ref
    path: Path  # with list elements by their positions


Pattern = list[str | Slot]


class Probe:
    def __init__(self, values: Mapping[Path, Any]) -> None:
        """A boolean can only be turned over, so it must be the one value of its probe."""
        self.marked = {path: _marked(value, index) for index, (path, value) in enumerate(values.items())}
        self._slots = {_as_text(self.marked[path]): Slot(path, value) for path, value in values.items()}
        texts = sorted(self._slots, key=len, reverse=True)
        patterns = [rf"(?<!\d){text}(?!\d)" if text.isdigit() else re.escape(text) for text in texts]
        self._any_marked = re.compile(f"({'|'.join(patterns)})")

    def read(
        self, fields: Sequence[FieldOf], before: Mapping[Ref, Obj], probed: Iterable[Obj]
    ) -> dict[FieldOf, Pattern] | None:
        """Return how the values make each of these fields that they reach. None if the marks made a field vanish."""
        after = {_unmarked_ref(obj): obj for obj in probed}
        by_ref: dict[Ref, dict[Path, Any]] = {}
        found = {}
        for field in fields:
            if field.ref not in after:
                return None
            if field.ref not in by_ref:
                by_ref[field.ref] = {_unmarked_path(path): value for path, value in leaves(after[field.ref])}
            old, new = get(before[field.ref], field.path), by_ref[field.ref].get(field.path, ABSENT)
            if new is ABSENT and old is not ABSENT:
                return None
            if not is_same(old, new):
                parts = [self._slots.get(piece, piece) for piece in self._any_marked.split(_as_text(new)) if piece]
                if any(isinstance(part, Slot) for part in parts):
                    found[field] = parts
        return found


def _marked(value: Any, index: int) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return _FIRST_NUMBER + index
    return f"{value or ''}zq{index}z"


def could_set(value: Any, field: Any) -> bool:
    """Say whether a value shows in a field. Null stands for a field that is left out."""
    if value is None or field is ABSENT:
        return value is None and field is ABSENT
    return _as_text(value) in _as_text(field)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _unmarked_ref(obj: Obj) -> Ref:
    ref = Ref.of(obj)
    return ref._replace(namespace=_MARK.sub("", ref.namespace), name=_MARK.sub("", ref.name))


def _unmarked_path(path: Path) -> Path:
    return tuple(_MARK.sub("", step) if isinstance(step, str) else step for step in path)
