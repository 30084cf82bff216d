"""Compares the default values of two versions of a chart, and the user's values with both."""

import json
from collections.abc import Iterator
from typing import Any

from gen.credentials.telling_names import Hint, hint_of
from gen.kube.objects import Obj
from gen.kube.paths import ABSENT, Path, format_path, get, leaves
from gen.model.changes import HIDDEN

_LONGEST_VALUE = 60


def lost_values(values: Obj, old_defaults: Obj, new_defaults: Obj) -> list[str]:
    """Return the values that the user sets, and that the old version's defaults have and the new one's lack."""
    lost = []
    for path, _ in leaves(values):
        prefixes = (path[:length] for length in range(1, len(path) + 1) if isinstance(path[length - 1], str))
        for prefix in prefixes:
            parent = get(new_defaults, prefix[:-1])
            if get(old_defaults, prefix) is ABSENT or parent in ({}, None):  # below which any key may stand
                break
            if get(new_defaults, prefix) is ABSENT:
                lost.append(format_path(_up_to_a_list(path)))
                break
    return list(dict.fromkeys(lost))


def changed_defaults(values: Obj, old_defaults: Obj, new_defaults: Obj) -> list[str]:
    """Describe each default that has changed, appeared or gone. Those that have changed come first."""
    from deepdiff import DeepDiff  # which is slow to import

    report = DeepDiff(
        old_defaults,
        new_defaults,
        view="tree",
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
        zip_ordered_iterables=True,
    )
    paths = {_up_to_a_list(tuple(level.path(output_format="list"))) for levels in report.values() for level in levels}
    lines = []
    for path in paths:
        old, new = get(old_defaults, path), get(new_defaults, path)
        remark = ", which your values override" if get(values, path) is not ABSENT else ""
        line = f"{format_path(path)}: {_shown(path, old)} -> {_shown(path, new)}{remark}"
        lines.append((old is ABSENT or new is ABSENT, line))
    return [line for _, line in sorted(lines)]


def pinned_images(values: Obj) -> Iterator[str]:
    """Yield the values that hold an image at one version."""
    for path, value in leaves(values):
        is_version = path[-1:] in (("tag",), ("digest",)) and "image" in format_path(path[:-1]).lower()
        if value and (is_version or (path[-1:] == ("image",) and ":" in str(value))):
            yield f"the value {format_path(path)} pins {value}"


def _up_to_a_list(path: Path) -> Path:
    """Cut a path at the first list, since values replace a list whole."""
    for length, step in enumerate(path):
        if not isinstance(step, str):
            return path[:length]
    return path


def _shown(path: Path, value: Any) -> str:
    if value is ABSENT:
        return "(none)"
    if value and isinstance(value, str) and hint_of(str(path[-1])) >= Hint.SURE:
        return HIDDEN
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
