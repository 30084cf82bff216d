"""Credentials that people add by hand or allow, and what `state/` keeps of them."""

import hashlib
import json
import subprocess

import pytest

from gen import yaml
from tests.secrets.cases import V, github_token, variable
from tests.support import codes, config_map, container_of, deployment, revisions, thing

RECORDS = "overlays/prod/state/adopted/namespace-shop.jsonl"
PASSWORD_FIELD = "spec.template.spec.containers[name=app].env[name=DB_PASSWORD].value"


@pytest.fixture
def committed(offline):
    offline.adopt_dump(deployment(), config_map())
    offline.run("commit")
    return offline


def add_password(project, name="DB_PASSWORD", value=V):
    def add(obj):
        container_of(obj).setdefault("env", []).append({"name": name, "value": value})

    project.edit("Deployment/web", add)


def test_commit_refuses_a_credential_added_by_hand_and_diff_flags_and_hides_it(committed):
    head = committed.git("rev-parse", "HEAD")
    add_password(committed)
    error = committed.refuses("commit")
    assert f"overlays/prod/adopted/shop/deployment_web.yaml: Deployment shop/web: {PASSWORD_FIELD}" in error
    assert (committed.git("rev-parse", "HEAD"), committed.git("diff", "--cached")) == (head, "")
    reports = [committed.run("diff", "--format", form).stdout for form in ("text", "markdown", "json")]
    assert "credential" in codes(json.loads(reports[2])["changes"][0])
    assert V not in error + "".join(reports)
    committed.run("diff", "--fail-on=credential", status=1)


def test_a_credential_that_is_in_git_blocks_no_other_edit_and_no_move_but_a_new_value_does(committed):
    add_password(committed)
    committed.git("commit", "--all", "--message=By hand")
    committed.edit("Deployment/web", lambda obj: obj["spec"].update(replicas=3))
    committed.run("diff", "--fail-on=credential")
    committed.run("commit")
    source = committed.root / committed.source_of("Deployment/web")
    committed.write("overlays/prod/adopted/front/web.yaml", source.read_text())
    source.unlink()
    committed.run("render")
    committed.run("commit")
    committed.edit("Deployment/web", lambda obj: container_of(obj)["env"][0].update(value="another-one"))
    assert PASSWORD_FIELD in committed.refuses("commit")


def test_commit_refuses_a_new_file_even_once_adopt_has_recorded_it(committed):
    by_hand = config_map("by-hand", url=f"amqp://app:{V}@queue")
    committed.write("overlays/prod/adopted/shop/by-hand.yaml", by_hand)
    committed.adopt_dump(by_hand)
    assert "by-hand" in committed.read(RECORDS)
    assert "data.url has a password in a URL" in committed.refuses("commit")


def test_commit_names_the_patch_that_adds_a_credential(committed):
    committed.write("overlays/prod/key.yaml", config_map(apiKey=V))
    committed.configure(apps={"shop": {"patches": ["key.yaml"]}})
    committed.run("render")
    assert "overlays/prod/key.yaml: ConfigMap shop/settings: data.apiKey" in committed.refuses("commit")


@pytest.mark.parametrize("path", ["overlays/prod/overlay.yaml", "overlays/prod/adopted/shop/configmap_settings.yaml"])
def test_commit_refuses_a_token_that_no_manifest_has(committed, path):
    token, text = github_token(), committed.read(path)
    committed.write(path, f"{text}# was {token}\n")
    error = committed.refuses("commit")
    assert f"{path}:{len(text.splitlines()) + 1}: a known token (github-pat)" in error
    assert token not in error
    committed.git("commit", "--all", "--message=By hand")
    committed.write(path, f"{committed.read(path)}# more\n")
    committed.run("commit")


@pytest.mark.parametrize("field", [PASSWORD_FIELD, [PASSWORD_FIELD], "*.env[name=DB_PASSWORD].value"])
def test_one_field_can_be_allowed_and_another_is_still_caught(offline, field):
    offline.configure(adopt={"allowCredentials": [{"kind": "Deployment", "name": "web", "field": field}]})
    live = variable("DB_PASSWORD", V)
    with_another = variable("DB_PASSWORD", V)
    container_of(with_another)["env"].append({"name": "API_TOKEN", "value": "hunter2"})
    report = offline.adopt_dump(with_another).stdout
    assert "env[name=API_TOKEN]" in report
    assert PASSWORD_FIELD not in report
    assert not offline.adopted()

    offline.adopt_dump(live)
    offline.run("diff", "--fail-on=credential")
    offline.run("commit")
    assert (
        "env[name=API_TOKEN]"
        in offline.run("adopt", "prod", "--refresh", "--from", offline.dump(with_another), status=1).stdout
    )
    add_password(offline, "API_TOKEN", "hunter2")
    assert "env[name=API_TOKEN]" in offline.refuses("commit")


def test_what_a_rule_about_the_live_object_allowed_can_be_committed(offline):
    live = config_map(password=V)
    live["metadata"]["managedFields"] = [{"manager": "kubectl-create", "fieldsV1": {"f:data": {"f:password": {}}}}]
    offline.configure(adopt={"allowCredentials": [{"manager": "kubectl-create"}]})
    offline.adopt_dump(live)
    offline.run("commit")
    assert offline.output()["ConfigMap/settings"]["data"] == {"password": V}


def test_a_refresh_takes_no_second_credential_into_a_field_that_has_one(committed):
    one, two = (config_map(ini=text) for text in ("password = first1\n", "password = first1\napi_token = hunter2\n"))
    committed.edit("ConfigMap/settings", lambda obj: obj.update(data=one["data"]))
    committed.git("commit", "--all", "--message=By hand")
    two["metadata"]["labels"] = committed.output()["ConfigMap/settings"]["metadata"]["labels"]
    report = committed.run("adopt", "prod", "--refresh", "--from", committed.dump(two), status=1).stdout
    assert "data.ini: changed in the cluster, but seems to hold a credential" in report


def records_of(project):
    return [json.loads(line) for line in project.read(RECORDS).splitlines()[1:]]


def test_each_project_has_its_own_hashes_and_keeps_them(new_project):
    one, other = new_project(), new_project()
    for project in (one, other):
        project.adopt_dump(config_map(mode="fast"))
    [first], [second] = records_of(one), records_of(other)
    unsalted = hashlib.sha256(b"fast").hexdigest()[:10]
    assert len({first["base"]["data"]["mode"], second["base"]["data"]["mode"], unsalted}) == 3
    assert first["revision"] != second["revision"]
    one.adopt_dump(config_map("zebra", mode="fast"))
    assert records_of(one)[0] == first
    assert records_of(one)[1]["salt"] == first["salt"]


def test_the_records_of_two_branches_work_side_by_side(new_project):
    ours, theirs = new_project(), new_project()
    ours.adopt_dump(config_map("a"))
    theirs.adopt_dump(config_map("b"))
    ours.write(RECORDS, ours.read(RECORDS) + theirs.read(RECORDS))
    ours.write("overlays/prod/adopted/shop/b.yaml", theirs.adopted()["ConfigMap/b"])
    ours.adopt_dump(config_map("a", mode="slow"), config_map("b", mode="slow"), args=["--refresh"])
    assert [obj["data"] for obj in ours.adopted().values()] == [{"mode": "slow"}] * 2


def test_state_is_the_same_whatever_an_allowed_credential_is(offline):
    offline.configure(adopt={"allowCredentials": [{"namespace": "shop"}]})
    offline.adopt_dump(config_map("first"))
    offline.run("commit")
    states = []
    for password, number in ((V, 20481024), ("another-one", 10242048)):
        widget = thing("example.com/v1", "Widget", "a", spec={"password": number, "args": ["--token", password + V]})
        offline.adopt_dump(variable("DB_PASSWORD", password), widget)
        assert len(offline.adopted()) == 3
        states.append(offline.files("overlays/prod/state"))
        offline.git("checkout", ".")
        offline.git("clean", "-fd")
    assert states[0] == states[1]


def test_an_allowed_credential_merges_from_what_was_last_synced(cluster, namespace, project):
    def set_live(*assignments):
        cluster.kubectl("-n", namespace, "set", "env", "deploy/web", *assignments)

    def in_git():
        return [each["value"] for each in container_of(project.adopted()["Deployment/web"])["env"]]

    cluster.create(deployment(namespace=namespace, container={"env": [{"name": "DB_PASSWORD", "value": "first1"}]}))
    project.configure(adopt={"allowCredentials": [{"kind": "Deployment", "field": PASSWORD_FIELD}]})
    project.run("adopt", "prod", "-n", namespace)
    set_live("DB_PASSWORD=second2")
    assert "no record of a credential" in project.run("adopt", "prod", "--refresh", status=1).stdout
    set_live("DB_PASSWORD=first1", "MODE=a")
    project.run("adopt", "prod", "--refresh")
    project.sync()
    set_live("MODE=b")
    project.run("adopt", "prod", "--refresh")
    set_live("DB_PASSWORD=third3", "MODE=c")
    project.run("adopt", "prod", "--refresh")
    assert in_git() == ["third3", "c"]


def test_the_printed_commands_move_variables_into_secrets_and_restart_the_pods(cluster, namespace, project):
    value = f'it\'s "{V}" é\\n'
    variables = [{"name": "A", "value": "1"}, {"name": "DB_PASSWORD", "value": value}, {"name": "B", "value": "2"}]
    web = deployment(namespace=namespace, container={"env": variables})
    pod = web["spec"]["template"]["spec"]
    pod["initContainers"] = [{"name": "migrate", "image": "a", "env": [{"name": "DB_PASSWORD", "value": "hunter2"}]}]
    cluster.create(web)
    cluster.create(thing("v1", "Secret", "web-db-password", namespace, stringData={"other": "use"}))
    before = revisions(cluster, namespace)
    report = project.run("adopt", "prod", "-n", namespace).stdout
    assert "This restarts the pods" in report
    assert V not in report
    script = "\n".join(line for line in report.splitlines() if line.lstrip().startswith("kubectl"))
    assert (
        script.split()[:3]
        == project.run("explain", "prod", "deploy/web", "-n", namespace).stdout.splitlines()[3].split()[:3]
    )
    subprocess.run(["sh", "-c", script], env=cluster.env, check=True, capture_output=True)

    def value_of(container, index):
        source = container["env"][index]["valueFrom"]["secretKeyRef"]
        template = f'go-template={{{{index .data "{source["key"]}" | base64decode}}}}'
        return cluster.kubectl("get", "secret", source["name"], "-n", namespace, "-o", template)

    project.run("adopt", "prod", "-n", namespace)
    pod = project.adopted()["Deployment/web"]["spec"]["template"]["spec"]
    assert [each["name"] for each in pod["containers"][0]["env"]] == ["A", "DB_PASSWORD", "B"]
    assert (value_of(pod["containers"][0], 1), value_of(pod["initContainers"][0], 0)) == (value, "hunter2")
    assert revisions(cluster, namespace) > before
    assert V not in str(project.files())


def test_no_command_is_printed_for_a_variable_that_would_change_its_meaning(offline):
    report = offline.adopt_dump(variable("DB", f"postgres://app:{V}@$(HOST)/shop")).stdout
    assert "a password in a URL" in report
    assert "Move DB by hand" in report
    assert "kubectl" not in report


@pytest.mark.parametrize(
    "text",
    [
        "kind: Secret\nmetadata: {name: a, namespace: shop}\nstringData: {p:VALUE}",
        "kind: Secret\nmetadata: {name: a, namespace: shop}\ndata: {p=VALUE}",
        "kind: Secret\nmetadata: {name: a, namespace: shop}\ndata: {VALUE!}",
        "kind: Secret\nmetadata: {name: a, namespace: shop, annotations: {p:VALUE}}",
        "kind: Secret\nmetadata: {name: a, namespace: shop, p:VALUE}",
        "kind: ConfigMap\nmetadata: {name: a, namespace: shop}\ndata: {password:VALUE}",
    ],
)
def test_a_value_that_slipped_into_a_key_is_not_echoed(offline, text):
    offline.write("overlays/prod/adopted/shop/a.yaml", f"apiVersion: v1\n{text.replace('VALUE', V)}\n")
    assert V in yaml.dump(yaml.load(offline.read("overlays/prod/adopted/shop/a.yaml"), ""))
    error = offline.refuses("render")
    assert "overlays/prod/adopted/shop/a.yaml" in error
    assert V not in error
