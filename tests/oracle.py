"""Tells what changed between two objects. It imports nothing from `gen`, whose faults it must not share."""

import json
import re
from copy import deepcopy

from deepdiff import DeepDiff

MISSING = object()
# One step of a path that `plan` prints: `.replicas`, `["example.com/team"]` or `[name=web]`.
STEP = re.compile(r'\.(?P<name>[\w-]+)|\[(?P<quoted>"[^"]*")\]|\[(?P<element>\w+=[^\]]*)\]')


def changes(before, after, ignore=()):
    """Return deepdiff's report, which is empty if nothing changed. Unlike `==`, it tells true from 1.

    `ignore` holds regular expressions for paths as deepdiff writes them, such as `root['spec']['replicas']`.
    """
    if before == after and _as_json(before) == _as_json(after):
        return {}  # deepdiff takes seconds to walk a large CRD
    report = DeepDiff(
        before,
        after,
        exclude_regex_paths=list(ignore),
        ignore_private_variables=False,  # or keys that start with two underscores are skipped
        zip_ordered_iterables=True,  # or lists of scalars are aligned with `==`
        threshold_to_diff_deeper=0,
        verbose_level=2,
    )
    return dict(report)


def check_prediction(fields, before, after, name="the object"):
    """Assert that the fields which `plan` predicted are exactly those in which the two objects differ.

    Each field must have its predicted values in the objects. With all of them taken out, no difference may be left.
    """
    before, after = deepcopy(before), deepcopy(after)
    for field in fields:
        steps = _read_path(field["path"])
        old, new = _take_out(before, after, steps)
        real = {"path": field["path"], "before": old, "after": new}
        real = {key: value for key, value in real.items() if value is not MISSING}
        assert not changes(field, real), f"{name}: predicted {field}, but found {real}"
        assert changes(old, new), f"{name}: predicted {field}, which is no change"
        assert _is_one_field(steps[-1], old, new), f"{name}: predicted {field}, and not the fields inside it"
    left = changes(before, after)
    assert not left, f"{name}: not predicted: {left}"


def leaves(value, path=()):
    """Return every scalar and every empty container, by the keys and indexes that lead to it."""
    if not value or not isinstance(value, dict | list):
        return {path: value}
    found = {}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        found |= leaves(child, (*path, key))
    return found


def _as_json(value):
    return json.dumps(value, sort_keys=True, default=repr)


def _read_path(path):
    """Return the steps of a path: a string for a key, and a dict of fields for an element of a list."""
    steps, rest = [], f".{path}"
    while rest:
        step = STEP.match(rest)
        assert step, f"cannot read the path {path}"
        if step["element"]:
            steps.append(dict(pair.split("=", 1) for pair in step["element"].split(",")))
        elif step["quoted"]:
            steps.append(json.loads(step["quoted"]))
        else:
            steps.append(step["name"])
        rest = rest[step.end() :]
    return steps


def _take_out(before, after, steps):
    """Remove a field from both objects, and return the two values that it had."""
    step, rest = steps[0], steps[1:]
    old, new = _child(before, step), _child(after, step)
    if not rest:
        _remove(before, step)
        _remove(after, step)
        return old, new
    values = _take_out(old, new, rest)
    # A parent that only one side has comes or goes with its last field.
    if new is MISSING and not old:
        _remove(before, step)
    if old is MISSING and not new:
        _remove(after, step)
    return values


def _child(parent, step):
    if isinstance(step, str) and isinstance(parent, dict):
        return parent.get(step, MISSING)
    if isinstance(step, dict) and isinstance(parent, list):
        matches = [each for each in parent if all(str(each.get(key)) == value for key, value in step.items())]
        assert len(matches) <= 1, f"several elements match {step}"
        if matches:
            return matches[0]
    return MISSING


def _remove(parent, step):
    child = _child(parent, step)
    if child is MISSING:
        return
    if isinstance(parent, dict):
        del parent[step]
    else:
        parent.remove(child)


def _is_one_field(last_step, old, new):
    """Tell whether this is a scalar, a list of scalars, or an element that comes or goes.

    Otherwise, all of `spec` before and after would pass for a prediction.
    """
    if isinstance(last_step, dict):
        return old is MISSING or new is MISSING
    keys = [key for value in (old, new) for path in leaves(value) for key in path]
    return all(isinstance(key, int) for key in keys)
