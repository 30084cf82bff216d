"""What handles many fields or documents at once, against plain ways that take them one by one."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from gen import yaml
from gen.adopt.hotfixes import Versions, merge
from gen.apiserver.field_owners import FieldOwners
from gen.kube.list_index import ListIndex
from gen.kube.merge import copy_fields
from gen.kube.paths import Item, get, positions
from gen.model.records import merge_base
from tests.support import config_map, thing

NAMES = "abcdef"
SOME_NAMES = st.lists(st.sampled_from(NAMES), unique=True)
VALUES = st.dictionaries(st.sampled_from(NAMES), st.integers(0, 2))


def named(name):
    return Item((("name", name),))


def as_list(values):
    return [{"name": name, "value": value} for name, value in values.items()]


@given(VALUES, VALUES, SOME_NAMES)
def test_copied_fields_are_the_sources_and_the_others_stay(old, new, chosen):
    target, source = ({"map": dict(values), "list": as_list(values)} for values in (old, new))
    paths = [path for name in chosen for path in (("map", name), ("list", named(name)))]
    order = list(old)
    for index, name in enumerate(new):
        if name in chosen and name not in old:
            earlier = [other for other in list(new)[:index] if other in order]
            order.insert(order.index(earlier[-1]) + 1 if earlier else 0, name)
    expected = {name: (new if name in chosen else old)[name] for name in order if name in new or name not in chosen}
    assert copy_fields(target, source, paths) == {"map": expected, "list": as_list(expected)}
    assert target == {"map": old, "list": as_list(old)}


def test_part_of_an_element_comes_with_its_key():
    source = {"list": [{"name": "a", "value": 1, "other": 2}]}
    assert copy_fields({}, source, [("list", named("a"), "value")]) == {"list": as_list({"a": 1})}


@given(st.lists(st.none() | st.fixed_dictionaries({}, optional={"name": st.sampled_from(["a", "b", 1, {}, []])})))
def test_the_index_finds_what_a_search_finds(elements):
    index, obj = ListIndex(), {"list": elements}
    for step in (named("a"), named("b"), named(1), Item((("name", "a"), ("protocol", "TCP"))), 1, "name"):
        path = ("list", step, "name")
        assert (index.get(obj, path), index.positions(obj, path)) == (get(obj, path), positions(obj, path))


@given(st.dictionaries(st.sampled_from(["helm", "kubectl"]), SOME_NAMES.filter(bool)))
def test_an_element_is_owned_by_the_managers_that_list_it(held):
    entries = [
        {"manager": manager, "fieldsV1": {"f:list": {f"k:{json.dumps({'name': n})}": {"f:value": {}} for n in names}}}
        for manager, names in held.items()
    ]
    owners = FieldOwners({"metadata": {"managedFields": entries}, "list": as_list(dict.fromkeys(NAMES, 1))})
    for name in NAMES:
        assert owners.of(("list", named(name), "value")) == {manager for manager in held if name in held[manager]}
        assert owners.of(("list", named(name), "name")) == set()


@pytest.mark.parametrize("in_git", ["text", ["a"], [], 0])
def test_a_live_field_inside_a_value_whose_type_git_changed_is_a_conflict(in_git):
    base, file, live = (
        thing("example.com/v1", "Widget", "a", spec={"part": part}) for part in ({"a": 1}, in_git, {"a": 1, "b": 2})
    )
    merged = merge(Versions(file, file, merge_base(base, None), live, live))
    assert merged.obj == file
    assert [conflict.path for conflict in merged.conflicts] == [("spec", "part", "b")]


@given(st.lists(st.tuples(VALUES, st.none() | VALUES, st.booleans()), min_size=1, max_size=4), st.randoms())
def test_each_document_is_edited_unless_an_alias_in_it_is_in_the_way(documents, chance):
    text, edits, expected = "", [], []
    for number, (old, new, has_alias) in enumerate(documents):
        pair = "one: &x\n  a: 1\ntwo: *x\n" if has_alias else "one:\n  a: 1\ntwo:\n  a: 1\n"
        text += f"---\n# about {number}\n{yaml.dump({'id': number, 'list': as_list(old)})}{pair}"
        before = {"id": number, "list": as_list(old), "one": {"a": 1}, "two": {"a": 1}}
        after = before if new is None else before | {"list": as_list(new), "one": {"a": 2}}
        if new is not None:
            edits.append((before, after))
        expected.append(before if has_alias else after)
    chance.shuffle(edits)
    edited = yaml.edit_all(text, "file", edits)
    assert list(YAML(typ="safe").load_all(edited.text)) == expected
    assert edited.refused.keys() == {index for index, (_, after) in enumerate(edits) if after not in expected}
    assert all(f"---\n# about {number}\nid: {number}\n" in edited.text for number in range(len(documents)))


def test_refresh_takes_all_keys_but_those_that_may_not_go_into_git(offline):
    old = {f"key-{number}": "old" for number in range(9)} | {"password": ""}
    refused = {"key-2": "a\x7fb", "key-7": "a\x92b", "password": "x7Kq92mZp4Lw"}
    offline.adopt_dump(config_map(**old))
    dump = offline.dump(config_map(**dict.fromkeys(old, "new") | refused))
    output = offline.run("adopt", "prod", "--refresh", "--from", dump, status=None).output
    assert offline.adopted()["ConfigMap/settings"]["data"] == {
        key: value if key in refused else "new" for key, value in old.items()
    }
    for key in refused:
        assert f"data.{key}: changed in the cluster, but" in output
    assert refused["password"] not in output


def test_many_hotfixes_to_a_template_go_into_its_value_and_one_patch(offline):
    literal = "abde"
    template = config_map(**dict.fromkeys("abcde", "old") | {"c": "VALUE"})
    offline.write("templates/shop/map.yaml.j2", yaml.dump(template).replace("VALUE", "{{ values.word }}"))
    offline.write("templates/shop/app.yaml", {"values": {"word": "old"}})
    offline.configure(apps={"shop": {"template": "shop", "namespace": "shop"}})
    offline.adopt_dump(config_map(**dict.fromkeys("abcde", "old")))
    for word in ("new", "newer"):
        offline.run("commit")
        live = config_map(**dict.fromkeys("abcde", word))
        offline.adopt_dump(live, args=["--refresh"])
        app = yaml.load(offline.read("overlays/prod/overlay.yaml"), "overlay")["apps"]["shop"]
        (patch,) = app["patches"]
        assert app["values"] == {"word": word}
        assert yaml.load(offline.read(f"overlays/prod/{patch}"), patch)["data"] == dict.fromkeys(literal, word)
        assert offline.output()["ConfigMap/settings"]["data"] == live["data"]
