"""Edits single elements of a list that has no merge key, so that a patch does not hold all the others."""

import json
from itertools import zip_longest
from typing import Any

from gen import sequences
from gen.equality import is_same
from gen.kube.objects import Obj

_FORMS = ({"add"}, {"add", "before"}, {"remove"}, {"replace", "with"})
_NOTHING = object()


class BadEdit(Exception):
    """An edit that does not fit its list. The message quotes no element, since one may be long or secret."""


def apply_edits(elements: list[Any], edits: Any) -> list[Any]:
    """Return the list after each edit in turn. An edit whose result is there already does nothing."""
    if not isinstance(edits, list):
        raise BadEdit("should be a list of edits")
    result = list(elements)
    for number, edit in enumerate(edits, start=1):
        if not isinstance(edit, dict) or edit.keys() not in _FORMS:
            raise BadEdit(f"edit {number} should have `add` and perhaps `before`, `remove`, or `replace` and `with`")
        try:
            _apply_edit(result, edit)
        except BadEdit as error:
            raise BadEdit(f"edit {number} names an element that {error}") from None
    return result


def _apply_edit(elements: list[Any], edit: Obj) -> None:
    if "remove" in edit:
        if _indexes(elements, edit["remove"]):
            del elements[_only_index(elements, edit["remove"])]
    elif "replace" in edit:
        if _indexes(elements, edit["replace"]) or not _indexes(elements, edit["with"]):
            elements[_only_index(elements, edit["replace"])] = edit["with"]
    # A word may stand in a command line many times, but a second copy of a rule or a toleration means nothing.
    elif not isinstance(edit["add"], dict) or not _indexes(elements, edit["add"]):
        index = _only_index(elements, edit["before"]) if "before" in edit else len(elements)
        elements.insert(index, edit["add"])


def _indexes(elements: list[Any], wanted: Any) -> list[int]:
    return [index for index, element in enumerate(elements) if is_same(element, wanted)]


def _only_index(elements: list[Any], wanted: Any) -> int:
    indexes = _indexes(elements, wanted)
    if len(indexes) != 1:
        raise BadEdit("is in the list more than once" if indexes else "is not in the list")
    return indexes[0]


def edits_between(old: list[Any], new: list[Any]) -> list[Obj] | None:
    """Return the edits that turn one list into the other, or None where repeated elements make that ambiguous."""
    old_texts, new_texts = ([json.dumps(each, sort_keys=True) for each in elements] for elements in (old, new))
    matcher = sequences.match(old_texts, new_texts)
    removals, others = [], []
    for action, start, end, new_start, new_end in matcher.get_opcodes():
        if action == "equal":
            continue
        for before, after in zip_longest(old[start:end], new[new_start:new_end], fillvalue=_NOTHING):
            if after is _NOTHING:
                removals.append({"remove": before})
            elif before is not _NOTHING:
                others.append({"replace": before, "with": after})
            elif end < len(old):
                others.append({"add": after, "before": old[end]})
            else:
                others.append({"add": after})
    edits = [*removals, *others]  # so that an element which moves has left its old place
    try:
        return edits if is_same(apply_edits(old, edits), new) else None
    except BadEdit:
        return None
