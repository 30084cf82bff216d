"""What counts as a credential outside a Secret."""

import ast
import copy
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen import workflows, yaml
from gen.credentials import credentials_in_text, find_credentials
from gen.kube.paths import format_path
from tests.secrets.cases import CREDENTIALS, LOOK_ALIKES, V, custom, file, github_token, secret, variable
from tests.support import REPOSITORY, config_map, deployment, thing


def held_back(project, objects):
    """The objects that `adopt` keeps out of git for a credential, each with the fields that it names."""
    access = workflows.Access(dump=project.dump(*objects))
    result = workflows.adopt("prod", access=access, directory=project.root)
    return {ref.name: why.detail for ref, why in result.left_out.items() if why.cause.code == "credential"}


def numbered(table):
    objects = copy.deepcopy(list(table.values()))
    for number, obj in enumerate(objects):
        obj["metadata"]["name"] = f"case-{number}"
    return objects


def test_every_credential_of_the_table_is_held_back(offline):
    held = held_back(offline, numbered(CREDENTIALS))
    assert len(CREDENTIALS) >= 60
    assert [label for number, label in enumerate(CREDENTIALS) if f"case-{number}" not in held] == []
    assert V not in str(held) + str(offline.files())


def test_no_look_alike_of_the_table_is_held_back_or_refused_by_commit(offline):
    held = held_back(offline, numbered(LOOK_ALIKES))
    assert len(LOOK_ALIKES) >= 60
    assert [label for number, label in enumerate(LOOK_ALIKES) if f"case-{number}" in held] == []
    assert len(offline.adopted()) == len(LOOK_ALIKES)
    offline.run("commit")


@pytest.mark.parametrize(
    ("label", "field"),
    [
        ("url", "spec.template.spec.containers[name=app].env[name=QUEUE].value"),
        ("flag and value", "spec.template.spec.containers[name=app].args[1]"),
        ("embedded secret", "spec.objects[0].stringData.dsn"),
        ("json in an annotation", 'metadata.annotations["example.com/checks"]'),
        ("ini", 'data["grafana.ini"]'),
    ],
)
def test_the_field_is_named(label, field):
    assert [format_path(each.path) for each in find_credentials(CREDENTIALS[label])] == [field]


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


def test_the_name_of_a_live_secret_is_a_reference_for_adopt_and_then_for_commit_and_diff(offline):
    assert held_back(offline, [variable("CLIENT_SECRET", "oidc7")]).keys() == {"web"}
    assert held_back(offline, [variable("CLIENT_SECRET", "oidc7"), secret("oidc7", a="b")]) == {}
    offline.edit("Deployment/web", lambda obj: obj["spec"].update(replicas=2))
    offline.run("diff", "--fail-on=credential")
    offline.run("commit")


def public_objects(public_data):
    for path in sorted([*public_data.glob("installs/*/*.yaml"), *public_data.glob("fleets/*/*.yaml")]):
        yield from ((path.parent.name, obj) for _, obj in yaml.load_all(path.read_text(), path.name))
    for chart in sorted(public_data.glob("charts/*/chart")):
        text = subprocess.check_output(["helm", "template", "r", chart, "--kube-version=1.34.0"], text=True)
        yield from ((chart.parent.name, obj) for _, obj in yaml.load_all(text, chart.parent.name))


def test_only_real_credentials_are_found_in_public_installs_fleets_and_charts(public_data, programs):
    objects = list(public_objects(public_data))
    found = {
        (source, obj["metadata"]["name"], each.path[-1]) for source, obj in objects for each in find_credentials(obj)
    }
    assert len(objects) > 600
    assert found == {
        ("bank-of-anthos", "accounts-db-config", "ACCOUNTS_DB_URI"),
        ("bank-of-anthos", "accounts-db-config", "POSTGRES_PASSWORD"),
        ("bank-of-anthos", "ledger-db-config", "POSTGRES_PASSWORD"),
        ("bank-of-anthos", "ledger-db-config", "SPRING_DATASOURCE_PASSWORD"),
    }


SYNTAXES = st.sampled_from(
    [
        "{name}: {value}",
        "{name} = {value}",
        '{name}="{value}"',
        "export {name}='{value}'",
        "  {name} {value}",
        "<{name}>{value}</{name}>",
        "app --{name} {value} --verbose",
        "Server=db;{name}={value};Encrypt=True",
        '{{"{name}": "{value}"}}',
    ]
)
NAMES = st.sampled_from(["password", "db_password", "adminPassword", "client-secret", "api_key", "auth.token"])
RANDOM_VALUES = st.from_regex(r"[A-Z][0-9][a-z]{2}[0-9][A-Za-w0-9]{8,20}", fullmatch=True)
OTHER_LINES = st.lists(st.sampled_from(["", "# a comment", "port = 80", "[main]", "host: db", "echo done"]), max_size=3)


@given(SYNTAXES, NAMES, RANDOM_VALUES, OTHER_LINES, OTHER_LINES, st.sampled_from(["\n", "\r\n"]))
def test_a_value_is_found_among_any_lines_and_a_reference_or_a_comment_never(syntax, name, value, above, below, end):
    def values_in(line):
        return {each.value for each in find_credentials(file("app.conf", end.join([*above, line, *below, ""])))}

    assert values_in(syntax.format(name=name, value=value)) == {value}
    assert values_in(syntax.format(name=name, value="${VALUE}")) == set()
    assert values_in("# " + syntax.format(name=name, value=value)) == set()


FRAGMENTS = st.sampled_from([*"\"'\\:=@/{}[]<>$-#& \n\0\ud800é", "password", "--token", "://", "name", "value", V])


@given(st.lists(FRAGMENTS, max_size=30).map("".join))
def test_any_text_can_be_searched_and_no_description_has_a_value(text):
    found = [*find_credentials(custom(password=text, other=[text, text])), *credentials_in_text(text)]
    assert V not in repr(found)


LOADS_KINGFISHER = """
import sys
from gen.cli.commands import cli
cli(sys.argv[1:], standalone_mode=False)
print("kingfisher_sdk" in sys.modules)
"""


@pytest.mark.slow
def test_kingfisher_is_loaded_only_for_new_text_that_could_be_a_token(offline):
    def loads_it(*args):
        command = [sys.executable, "-c", LOADS_KINGFISHER, "-C", offline.root, *args]
        return json.loads(subprocess.check_output(command, text=True).split()[-1].lower())

    dump = offline.dump(deployment(), config_map(build=V))
    assert loads_it("adopt", "prod", "--from", dump)
    assert not loads_it("commit")
    assert not loads_it("adopt", "prod", "--from", dump, "--refresh")
    offline.edit("ConfigMap/settings", lambda obj: obj["data"].update(mode="slow"))
    assert [args for args in (["render"], ["diff"], ["commit"]) if loads_it(*args)] == []
    offline.edit("ConfigMap/settings", lambda obj: obj["data"].update(mode=github_token()))
    assert loads_it("diff")


def test_nothing_of_kingfisher_but_its_offline_scanner_is_imported():
    trees = [ast.parse(path.read_text()) for path in (REPOSITORY / "gen").rglob("*.py")]
    imports = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    used = {ast.unparse(node) for node in imports if "kingfisher" in ast.unparse(node)}
    assert used == {"from kingfisher_sdk import Scanner"}
