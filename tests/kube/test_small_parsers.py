import re

from hypothesis import given
from hypothesis import strategies as st

from gen.errors import InputError
from gen.kube.objects import Kind, Ref
from gen.kube.selectors import Selector
from gen.model.layout import file_name
from tests.support import config_map, deployment

SELECTORS = ["a=1", "a==1", "a!=1", "a", "!a", "a in (1, 2)", "a notin (1)", "a=1,b", "a=", "x.io/a in (1),!b"]
NAME = st.text(min_size=1, max_size=300).filter(lambda text: "/" not in text) | st.text("aA_.:-", min_size=1)
REF = st.builds(
    Ref, st.sampled_from([Kind("", "Service"), Kind("a.io", "Service")]), st.sampled_from(["", "a", "shop"]), NAME
)


def test_selectors_match_what_the_server_matches(cluster, namespace):
    sets = [{}, {"a": "1"}, {"a": "2"}, {"a": ""}, {"a": "1", "b": "1"}, {"x.io/a": "1"}]
    for number, labels in enumerate(sets):
        cluster.create(config_map(f"n{number}", namespace, {"labels": labels}))
    for text in SELECTORS:
        listed = cluster.kubectl("get", "cm", "-n", namespace, "-l", text, "-o", "name")
        ours = [str(number) for number, labels in enumerate(sets) if Selector.parse(text).matches(labels)]
        assert re.findall(r"/n(\d)", listed) == ours, text


@given(st.text("ab=!,() in", max_size=20))
def test_any_selector_parses_or_is_refused(text):
    try:
        assert Selector.parse(text).matches({"a": "b"}) in (True, False)
    except InputError as error:
        assert "label selector" in error.problem


@given(REF, REF)
def test_file_names_are_legal_everywhere_and_unique(one, other):
    name = file_name(one, "shop")
    assert re.fullmatch(r"[a-z][a-z0-9._+-]{0,110}\.yaml", name)
    is_other_scope = one[::2] == other[::2] and {one.namespace, other.namespace} == {"", "shop"}  # no kind has both
    assert one == other or is_other_scope or name != file_name(other, "shop")


def test_file_names_never_change():
    role = Ref(Kind("rbac.authorization.k8s.io", "ClusterRole"), "", "system:reader")
    assert file_name(Ref.of(deployment()), "shop") == "deployment_web.yaml"
    assert file_name(Ref.of(deployment()), "other") == "deployment_shop_web.yaml"
    assert file_name(role, "shop") == "clusterrole_system-reader+983f09d5e63b.yaml"
