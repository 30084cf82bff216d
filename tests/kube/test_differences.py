"""Our differ against deepdiff."""

from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st

from gen.kube.differences import differences
from gen.kube.objects import Kind
from tests.oracle import changes

KINDS = st.sampled_from([Kind("apps", "Deployment"), Kind("", "Service"), Kind("example.com", "Widget")])
# The server merges `env` and a Service's `ports` by key, and replaces `args` whole.
KEY = st.sampled_from(["env", "ports", "args", "x/y"])
SCALAR = st.sampled_from([None, True, False, 0, 1, 2, "2", "a", ""])
IDENTITY = st.sampled_from([{"name": "a"}, {"name": "b"}, {"port": 2}, {"port": 2, "protocol": "TCP"}, {"port": 3}])


def containers(inner):
    element = st.builds(lambda identity, value: identity | {"value": value}, IDENTITY, inner)
    return st.dictionaries(KEY, inner, max_size=3) | st.lists(inner, max_size=3) | st.lists(element, max_size=3)


VALUE = st.recursive(SCALAR, containers, max_leaves=6)
SPEC = st.dictionaries(KEY, VALUE, max_size=3)


def containers_in(value):
    """Return the value's mappings and lists, at any depth."""
    if not isinstance(value, dict | list):
        return []
    children = value.values() if isinstance(value, dict) else value
    return [value, *(each for child in children for each in containers_in(child))]


@st.composite
def close_pairs(draw):
    """Draw a spec, and a copy with one edit at most. Two unrelated specs would differ all over."""
    before = draw(SPEC)
    after = deepcopy(before)
    target = draw(st.sampled_from(containers_in(after)))
    keys = list(target) if isinstance(target, dict) else list(range(len(target)))
    edit = draw(st.sampled_from(["add", "replace", "remove", "move", "none"]))
    if edit == "add" and isinstance(target, dict):
        target[draw(KEY)] = draw(VALUE)
    elif edit == "add":
        target.append(draw(IDENTITY | VALUE))
    elif edit == "replace" and keys:
        target[draw(st.sampled_from(keys))] = draw(VALUE)
    elif edit == "remove" and keys:
        del target[draw(st.sampled_from(keys))]
    elif edit == "move" and isinstance(target, list):
        target.reverse()
    return before, after


@settings(max_examples=300)
@given(KINDS, close_pairs())
def test_our_differ_finds_a_difference_exactly_when_deepdiff_does(kind, pair):
    before, after = {"spec": pair[0]}, {"spec": pair[1]}
    assert bool(list(differences(kind, before, after))) == bool(changes(before, after))
