from hypothesis import given
from hypothesis import strategies as st

from gen import yaml
from gen.adopt.hotfixes import Versions, merge
from gen.kube.differences import differences
from gen.kube.merge import copy_field
from gen.kube.objects import Kind
from gen.model.records import merge_base
from tests.support import thing

KEY = st.sampled_from(["a", "b", "c", "x/y"])
SCALAR = st.sampled_from([1, 2, "a", "no", "a: b", "two\nlines\n", "- #", ""])


def containers(inner):
    named = st.dictionaries(KEY, inner, min_size=1).map(
        lambda items: [{"name": key, "v": v} for key, v in items.items()]
    )
    return st.dictionaries(KEY, inner, min_size=1) | st.lists(SCALAR, min_size=1, max_size=3) | named


SPEC = st.dictionaries(KEY, st.recursive(SCALAR, containers, max_leaves=6), min_size=1)


def widget(**spec):
    return thing("example.com/v1", "Widget", "a", spec=spec)


@given(SPEC, SPEC)
def test_carrying_every_difference_over_leaves_none(old, new):
    kind, result = Kind("example.com", "Widget"), {"spec": old}
    for path, _, _ in differences(kind, {"spec": old}, {"spec": new}):
        result = copy_field(result, {"spec": new}, path)
    assert result == {"spec": new}


@given(SPEC, SPEC, SPEC, SPEC)
def test_changes_to_different_fields_both_survive(left, right, edited, hotfixed):
    file, live = widget(left=edited, right=right), widget(left=left, right=hotfixed)
    merged = merge(Versions(file, file, merge_base(widget(left=left, right=right), None), live, live))
    assert (merged.obj, merged.conflicts) == (widget(left=edited, right=hotfixed), ())


@given(SCALAR, SCALAR, SCALAR)
def test_two_changes_to_one_field_conflict(base, edited, hotfixed):
    file, live = widget(a=edited), widget(a=hotfixed)
    merged = merge(Versions(file, file, merge_base(widget(a=base), None), live, live))
    assert bool(merged.conflicts) == (len({base, edited, hotfixed}) == 3)
    assert merged.obj == (live if edited == base else file)


@given(SPEC, SPEC)
def test_editing_a_file_gives_the_new_data_and_keeps_the_comments(old, new):
    text = f"# top\nother: document\n---\n{yaml.dump({'spec': old})}# about last\nlast: 0644  # mode\n"
    result = yaml.edit(text, "file", {"spec": old, "last": 420}, {"spec": new, "last": 420})
    assert yaml.load_all(result, "file")[1][1]["spec"] == new
    assert result.startswith("# top\nother: document\n---\n")
    assert result.endswith("# about last\nlast: 0644  # mode\n")


def test_editing_keeps_a_persons_layout():
    text = "list:\n    -   name: a   # first\n        size: 1\n\n    # second\n    -   {name: b}\ngone: 1\n# end"
    new = {"list": [{"name": "a", "size": 2, "more": "y"}, {"name": "b"}, {"name": "c"}]}
    assert yaml.edit(text, "file", yaml.load(text, "file"), new) == (
        'list:\n    -   name: a   # first\n        size: 2\n        more: "y"\n\n    # second\n    -   {name: b}\n'
        "    - name: c\n# end\n"
    )
