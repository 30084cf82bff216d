"""JSON Patches, beside the real kustomize."""

from random import Random

import pytest

from gen.errors import InputError
from tests.render.peers import patched, patched_by_kustomize
from tests.support import thing

KEYS = ("a", "b", "example.com/c", "~1", "0", "-")


def widget(spec, name="a"):
    return thing("example.com/v1", "Widget", name, spec=spec)


def random_value(random, depth):
    if depth and random.random() < 0.4:
        return [random_value(random, depth - 1) for _ in range(random.randint(0, 3))]
    if depth:
        return {key: random_value(random, depth - 1) for key in random.sample(KEYS, random.randint(0, 3))}
    return random.choice([7, 2.5, True, "text", "no", "1", ""])


def places(value, pointer):
    """The pointer and the value of everything below a value."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            below = f"{pointer}/{escaped(key)}"
            yield below, child
            yield from places(child, below)


def escaped(key):
    return str(key).replace("~", "~0").replace("/", "~1")


def random_operation(random, spec):
    """An operation that fits the spec. What moves or is copied goes to a key of the spec itself."""
    present = list(places(spec, "/spec"))
    op = random.choice(["add", "remove", "replace", "move", "copy", "test"]) if present else "add"
    if op == "add":
        holders = [("/spec", spec), *(each for each in present if isinstance(each[1], dict | list))]
        pointer, holder = random.choice(holders)
        key = random.choice(KEYS if isinstance(holder, dict) else ["-", *range(len(holder) + 1)])
        return {"op": op, "path": f"{pointer}/{escaped(key)}", "value": random_value(random, random.randint(0, 2))}
    pointer, value = random.choice(present)
    if op in ("move", "copy"):
        return {"op": op, "from": pointer, "path": f"/spec/new{random.getrandbits(32)}"}
    values = {"remove": {}, "replace": {"value": random_value(random, 1)}, "test": {"value": value}}
    return {"op": op, "path": pointer, **values[op]}


def test_generated_patches_give_what_kustomize_gives(programs, tmp_path):
    random = Random(3)
    cases = []
    for number in range(60):
        obj = widget({key: random_value(random, 2) for key in KEYS[:4]}, f"widget-{number}")
        operations = [random_operation(random, obj["spec"])]
        for _ in range(4):
            operations.append(random_operation(random, patched(obj, operations)["spec"]))
        cases.append((obj, operations))
    assert [patched(*case) for case in cases] == patched_by_kustomize(tmp_path, cases)


def test_unlike_kustomize_a_missing_key_is_not_replaced_and_an_index_is_not_negative(programs, tmp_path):
    cases = [
        (widget({"size": 1}, "a"), [{"op": "replace", "path": "/spec/sise", "value": 2}]),
        (widget({"list": [1, 2]}, "b"), [{"op": "remove", "path": "/spec/list/-1"}]),
    ]
    assert [obj["spec"] for obj in patched_by_kustomize(tmp_path, cases)] == [{"size": 1, "sise": 2}, {"list": [1]}]
    for case in cases:
        with pytest.raises(InputError, match="has a path that does not exist"):
            patched(*case)


def test_an_operation_changes_one_place_though_an_alias_shares_the_value():
    shared = {"size": 1}
    operations = "- {op: add, path: /spec/c, value: {d: &x [], e: *x}}\n- {op: add, path: /spec/c/d/-, value: 1}\n"
    result = patched(widget({"a": shared, "b": shared}), operations + "- {op: remove, path: /spec/a/size}")
    assert result["spec"] == {"a": {}, "b": {"size": 1}, "c": {"d": [1], "e": []}}
    assert shared == {"size": 1}


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        ({"op": "test", "path": "/spec/size", "value": True}, "operation 2, a test of /spec/size, fails"),
        ({"op": "append", "path": "/spec/text", "value": "a"}, "operation 2 needs an op"),
        ("remove", "operation 2 needs an op"),
        ({"op": "test"}, r"operation 2 \(test\) is malformed"),
        ({"op": "add", "path": "/spec/a"}, r"operation 2 \(add\) is malformed"),
        ({"op": "add", "path": 1, "value": 1}, r"operation 2 \(add\) is malformed"),
        ({"op": "remove", "path": "/spec/text/0"}, "a path that does not exist"),
        ({"op": "copy", "from": "/spec/text/0", "path": "/spec/a"}, "a path that does not exist"),
        ({"op": "move", "from": "/spec", "path": "/spec/a"}, "is malformed"),
    ],
)
def test_an_operation_that_fails_is_named_without_the_objects_values(operation, message):
    with pytest.raises(InputError, match=message) as error:
        patched(widget({"size": 1, "text": "hunter2"}), [{"op": "add", "path": "/spec/b", "value": 1}, operation])
    assert "hunter2" not in str(error.value)
