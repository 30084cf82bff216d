"""`true` is not `1` in any merge, and what one selector is said to cover of another, it matches."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from gen import yaml
from gen.adopt.hotfixes import Versions, merge
from gen.equality import is_same
from gen.kube.objects import Kind
from gen.kube.selectors import Selector
from gen.kube.strategic_merge import apply_patch, patch_between
from gen.model.records import merge_base
from tests.oracle import changes
from tests.support import thing

LOOKALIKE = st.sampled_from([0, 1, True, False])
SPEC = st.fixed_dictionaries(
    {"a": LOOKALIKE, "b": st.lists(LOOKALIKE, min_size=1, max_size=1), "c": st.fixed_dictionaries({"d": LOOKALIKE})}
)


def widget(spec):
    return thing("example.com/v1", "Widget", "a", spec=spec)


@given(SPEC, SPEC)
def test_a_change_between_a_number_and_a_boolean_survives_every_merge(old, new):
    kind = Kind("example.com", "Widget")
    assert is_same(old, new) == (not changes(old, new))
    assert not changes(apply_patch(kind, old, patch_between(kind, old, new)), new)
    assert not changes(yaml.load(yaml.edit(yaml.dump(old), "file", old, new), "file"), new)
    merged = merge(Versions(widget(old), widget(old), merge_base(widget(old), None), widget(new), widget(new)))
    assert not changes(merged.obj["spec"], new)


EXPRESSION = st.fixed_dictionaries(
    {
        "key": st.sampled_from("ab"),
        "operator": st.sampled_from(["In", "NotIn", "Exists", "DoesNotExist"]),
        "values": st.lists(st.sampled_from("12"), min_size=1, max_size=2),
    }
)
SELECTOR = st.fixed_dictionaries(
    {
        "matchLabels": st.dictionaries(st.sampled_from("ab"), st.sampled_from("12"), max_size=1),
        "matchExpressions": st.lists(EXPRESSION, max_size=2),
    }
).map(Selector.of)
EVERY_SET_OF_LABELS = [
    {key: value for key, value in zip("ab", values, strict=True) if value} for values in product(["", *"123"], repeat=2)
]


@given(SELECTOR, SELECTOR)
def test_a_selector_matches_all_that_it_is_said_to_cover(wide, narrow):
    assert wide.covers(wide)
    if wide.covers(narrow):
        assert all(wide.matches(labels) for labels in EVERY_SET_OF_LABELS if narrow.matches(labels))
