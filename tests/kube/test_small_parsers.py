import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen.credentials import find_credentials
from gen.errors import InputError
from gen.kube.objects import Kind, Ref
from gen.kube.paths import format_path
from gen.kube.selectors import Selector
from gen.model.layout import file_name
from tests.support import config_map, deployment, thing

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


@pytest.mark.parametrize(
    ("obj", "field"),
    [
        (config_map(key="-----BEGIN EC PRIVATE KEY-----\nabc"), "data.key"),
        (config_map(url="amqp://app:hunter2@queue"), "data.url"),
        (config_map(ini="[db]\npassword = hunter2\n"), "data.ini"),
        (deployment(container={"env": [{"name": "DB_PASSWORD", "value": "hunter2"}]}), "env[name=DB_PASSWORD].value"),
        (deployment(container={"args": ["--api-key=hunter2"]}), "args[0]"),
        (deployment(container={"args": ["--password", "hunter2"]}), "args[1]"),
        (config_map(PASS="$ecret-1"), "data.PASS"),
        (config_map(SECRET_KEY_BASE="!hunter2"), "data.SECRET_KEY_BASE"),
        (config_map(POSTGRES_PASSWORD="db"), "data.POSTGRES_PASSWORD"),
        (thing("example.com/v1", "Cache", "a", spec={"auth": {"password": "hunter2"}}), "spec.auth.password"),
    ],
)
def test_a_plain_credential_is_found(obj, field):
    [(path, _, _)] = find_credentials(obj, {"db"})
    assert format_path(path).endswith(field)


@pytest.mark.parametrize(
    "data",
    [
        {"DB_SECRET": "db", "csrf_token": "0", "ca": "-----BEGIN CERTIFICATE-----"},
        {"url": "postgres://app:$(PASSWORD)@db", "other": "https://example.com:443/a@b"},
        {"PASSWORD_FILE": "/run/password", "TOKEN": "", "useToken": "true", "password": "${PASSWORD}"},
    ],
)
def test_a_reference_to_a_credential_is_none(data):
    assert list(find_credentials(config_map(**data), {"db"})) == []
