"""The tests' own oracle must fail when it should."""

import pytest

from tests.oracle import changes, check_prediction

BEFORE = {"size": 1, "same": "a", "limits": {"a.b/cpu": "1"}, "env": [{"name": "A"}, {"name": "B"}]}
AFTER = {"size": 2, "same": "a", "env": [{"name": "A"}, {"name": "C"}, {"name": "B"}]}
SIZE = {"path": "size", "before": 1, "after": 2}
LIMIT = {"path": 'limits["a.b/cpu"]', "before": "1"}
ENV = {"path": "env[name=C]", "after": {"name": "C"}}


@pytest.mark.parametrize(
    ("before", "after"),
    [(1, True), ([0, 1], [False, True]), ([1, 2], [2, 1]), ({"__a": 1}, {"__a": 2}), ({"a": None}, {}), ({}, [])],
)
def test_a_small_change_is_a_change(before, after):
    assert changes({"spec": before}, {"spec": after})


def test_an_exact_prediction_passes():
    check_prediction([SIZE, LIMIT, ENV], BEFORE, AFTER)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ([LIMIT, ENV], "not predicted"),
        ([SIZE, ENV], "not predicted"),
        ([SIZE, LIMIT], "not predicted"),
        ([SIZE | {"before": True}, LIMIT, ENV], "but found"),
        ([SIZE | {"after": 3}, LIMIT, ENV], "but found"),
        ([SIZE, LIMIT | {"after": None}, ENV], "but found"),
        ([SIZE, SIZE, LIMIT, ENV], "but found"),
        ([SIZE, LIMIT, ENV, {"path": "same", "before": "a", "after": "a"}], "no change"),
        ([SIZE, LIMIT, ENV, {"path": "nowhere"}], "no change"),
        ([SIZE, {"path": "limits", "before": BEFORE["limits"]}, ENV], "fields inside"),
        ([SIZE, LIMIT, {"path": "env", "before": BEFORE["env"], "after": AFTER["env"]}], "fields inside"),
    ],
)
def test_any_other_prediction_fails(fields, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_prediction(fields, BEFORE, AFTER)
