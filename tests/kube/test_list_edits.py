"""Edits to single elements of a list that has no merge key."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen.kube.kinds import DEPLOYMENT
from gen.kube.strategic_merge import BadPatch, apply_patch, patch_between
from tests.support import container_of, deployment

WORDS = st.sampled_from("abcdef")
RULES = st.fixed_dictionaries({"key": WORDS})


def with_args(args):
    return deployment(container={"args": args})


def patch_of(edits):
    return {"spec": {"template": {"spec": {"containers": [{"name": "app", "$edit/args": edits}]}}}}


@given(st.lists(WORDS | RULES, max_size=6), st.lists(WORDS | RULES, max_size=6))
def test_the_edits_between_two_lists_turn_one_into_the_other(one, other):
    old, new = with_args(one), with_args(other)
    assert apply_patch(DEPLOYMENT, old, patch_between(DEPLOYMENT, old, new, edits_lists=True)) == new


@given(st.lists(WORDS, min_size=1, unique=True), st.lists(WORDS, unique=True), st.integers(0, 6))
def test_edits_keep_what_a_later_version_adds(old, tuned, place):
    patch = patch_between(DEPLOYMENT, with_args(old), with_args(tuned), edits_lists=True)
    result = container_of(apply_patch(DEPLOYMENT, with_args([*old[:place], "new", *old[place:]]), patch))["args"]
    assert [word for word in result if word != "new"] == tuned
    assert "new" in result or "$edit" not in str(patch)


@pytest.mark.parametrize(
    ("edits", "result"),
    [
        ([{"remove": "gone"}], ["a", "b", "b", {"key": "a"}]),
        ([{"replace": "gone", "with": "a"}], ["a", "b", "b", {"key": "a"}]),
        ([{"add": {"key": "a"}}, {"add": "b", "before": "a"}], ["b", "a", "b", "b", {"key": "a"}]),
    ],
)
def test_an_edit_that_the_vendor_has_made_too_does_nothing(edits, result):
    patched = apply_patch(DEPLOYMENT, with_args(["a", "b", "b", {"key": "a"}]), patch_of(edits))
    assert container_of(patched)["args"] == result


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([{"add": "x"}, {"replace": "gone", "with": "c"}], "edit 2 names an element that is not in the list"),
        ([{"add": "c", "before": "gone"}], "is not in the list"),
        ([{"remove": "b"}], "is in the list more than once"),
        ([{"delete": "a"}], "edit 1 should have"),
        (["a"], "edit 1 should have"),
        (None, "should be a list of edits"),
    ],
)
def test_an_edit_that_does_not_fit_is_refused(edits, message):
    with pytest.raises(BadPatch, match=message):
        apply_patch(DEPLOYMENT, with_args(["a", "b", "b"]), patch_of(edits))
