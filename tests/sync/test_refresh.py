"""`adopt --refresh` on a real server, with Flux's replayed steps in between."""

import subprocess

import pytest

from gen import yaml
from tests.oracle import changes
from tests.support import container_of, custom_kind, cut_off_after_one_file, deployment, thing


@pytest.fixture
def web(cluster, namespace, project):
    """The path of an adopted Deployment that has been synced once."""
    cluster.create(deployment(namespace=namespace, replicas=3, container={"env": [{"name": "A", "value": "1"}]}))
    project.configure(labels={"team": "shop"})
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    return project.source_of("Deployment/web")


@pytest.fixture
def hotfix(cluster, namespace):
    return lambda command: cluster.kubectl("-n", namespace, *command.split())


def set_image(project, tag):
    project.edit("Deployment/web", lambda obj: container_of(obj).update(image=f"example.com/app:{tag}"))


def image(project):
    return container_of(project.adopted()["Deployment/web"])["image"].rpartition(":")[2]


def test_a_hotfix_comes_back_and_comments_and_edits_stay(project, web, hotfix):
    mine = "# The shop front\n" + project.read(web).replace("replicas: 3", "replicas: 3  # peak\n  minReadySeconds: 9")
    project.write(web, mine.replace("\n", "\r\n"))
    for command in ("scale deploy/web --replicas=1", "set env deploy/web B=no"):
        hotfix(command)
    project.plan(status=1)
    assert "spec.replicas" in project.run("adopt", "prod", "--refresh").stdout
    expected = mine.replace("replicas: 3", "replicas: 1") + '        - name: B\n          value: "no"\n'
    assert project.files()[web].decode() == expected.replace("\n", "\r\n")
    assert [field["path"] for field in project.plan()["changes"]["Deployment/web"]["fields"]] == [
        "spec.minReadySeconds"
    ]

    before = project.files()
    project.run("adopt", "prod", "--refresh")
    assert project.files() == before


@pytest.mark.parametrize("origin", ["a person", "a run that was cut off"])
def test_an_edit_in_a_file_that_had_no_record_is_not_overwritten(cluster, namespace, project, hotfix, origin):
    project.run("adopt", "prod", "-n", namespace)  # which takes the Namespace
    web = deployment(namespace=namespace)
    cluster.create(web)
    if origin == "a person":
        project.write("overlays/prod/adopted/shop/web.yaml", web)
    else:
        with cut_off_after_one_file():
            project.run("adopt", "prod", "-n", namespace, status=None)
    set_image(project, 2)
    project.run("adopt", "prod", "-n", namespace)
    project.run("commit")
    assert "containers[name=app].image: differs" in project.run("adopt", "prod", "--refresh", status=1).stdout
    assert image(project) == "2"

    project.sync()
    hotfix("set image deploy/web app=example.com/app:3")
    project.run("adopt", "prod", "--refresh")
    assert image(project) == "3"


def test_a_conflict_in_a_file_without_a_record_is_still_one_the_next_time(cluster, namespace, project):
    cluster.create(deployment(namespace=namespace))
    mine = deployment(namespace=namespace, container={"image": "example.com/app:2"})
    project.write("overlays/prod/adopted/shop/web.yaml", mine)
    for _ in range(2):
        project.run("adopt", "prod", "--refresh", status=1)
        assert image(project) == "2"


@pytest.mark.parametrize("is_synced", [False, True])
def test_a_hotfix_comes_back_into_a_file_that_a_person_wrote(cluster, namespace, project, hotfix, is_synced):
    web = deployment(namespace=namespace)
    cluster.create(web)
    project.write("overlays/prod/adopted/shop/web.yaml", web)
    if is_synced:
        project.run("render")
        project.sync()
        hotfix("set image deploy/web app=example.com/app:2")
    project.run("adopt", "prod", "-n", namespace)
    if not is_synced:
        hotfix("set image deploy/web app=example.com/app:2")
    project.run("adopt", "prod", "--refresh")
    assert image(project) == "2"


def test_syncs_alone_bring_nothing_back(project, web):
    set_image(project, 2)
    project.sync()
    set_image(project, 1)
    before = project.files()
    project.run("adopt", "prod", "--refresh")
    assert project.files() == before


@pytest.mark.parametrize("tag", ["1", "9", "latest"])
def test_a_hotfix_on_top_of_a_synced_edit_is_no_conflict(project, web, hotfix, tag):
    set_image(project, 2)
    project.sync()
    project.edit("Deployment/web", lambda obj: obj["spec"].update(replicas=4))
    project.run("commit")
    hotfix(f"set image deploy/web app=example.com/app:{tag}")
    project.run("adopt", "prod", "--refresh")
    assert image(project) == tag
    assert [field["path"] for field in project.plan()["changes"]["Deployment/web"]["fields"]] == ["spec.replicas"]


def test_a_rollback_is_a_hotfix(cluster, project, web, hotfix):
    for tag in (2, 3):
        set_image(project, tag)
        project.sync()
        cluster.settle()
    hotfix("rollout undo deploy/web")
    project.run("adopt", "prod", "--refresh")
    assert image(project) == "2"


def test_one_hotfix_can_follow_another(project, web, hotfix):
    for tag in ("2", "3", "1"):
        hotfix(f"set image deploy/web app=example.com/app:{tag}")
        project.run("adopt", "prod", "--refresh")
        assert image(project) == tag


def test_a_conflict_is_named_and_overwrites_neither_side(project, web, hotfix):
    set_image(project, 2)
    project.run("commit")
    hotfix("set image deploy/web app=example.com/app:9")
    hotfix("set env deploy/web A-")
    for _ in range(2):
        report = project.run("adopt", "prod", "--refresh", status=1).stdout
        assert "containers[name=app].image: changed both in the cluster and in git" in report
        assert container_of(project.adopted()["Deployment/web"]) == {"name": "app", "image": "example.com/app:2"}
    set_image(project, 9)
    project.run("adopt", "prod", "--refresh")


def test_our_labels_and_a_credential_are_never_taken(project, web, hotfix):
    before = project.files()
    hotfix("label deploy/web team=other --overwrite")
    hotfix("set env deploy/web DB_PASSWORD=hunter2")
    report = project.run("adopt", "prod", "--refresh", status=1).stdout
    assert "seems to hold a credential" in report
    assert "hunter2" not in report
    assert project.files() == before
    hotfix("set env deploy/web HARMLESS=1")
    project.run("adopt", "prod", "--refresh", status=1)
    assert [each["name"] for each in container_of(project.adopted()["Deployment/web"])["env"]] == ["A", "HARMLESS"]


@pytest.fixture
def encrypted(cluster, namespace, install, project, tmp_path):
    """The environment in which sops has the key to the project's Secret."""
    key = project.applier.age_key = tmp_path / "key"
    subprocess.run(["age-keygen", "-o", key], check=True, capture_output=True)
    project.write(".sops.yaml", {"creation_rules": [{"age": cluster.run("age-keygen", "-y", key).strip()}]})
    install(yaml.dump(thing("v1", "Secret", "db", namespace, stringData={"password": "hunter2", "user": "shop"})))
    project.configure(secrets="sops")
    project.run("adopt", "prod", "-n", namespace)
    return {"SOPS_AGE_KEY_FILE": str(key)}


def test_a_secret_goes_to_git_encrypted_and_keeps_its_ciphertext(cluster, namespace, project, encrypted):
    live, before = cluster.get(project.output()["Secret/db"]), project.files()
    assert not [path for path, text in before.items() if b"hunter2" in text or b"aHVudGVyMg" in text]
    project.sync()
    assert cluster.get(live)["data"] == live["data"]
    assert "sops has no key" in project.run("plan", "prod").stdout
    assert "sops has no key" in project.run("adopt", "prod", "--refresh").stderr
    assert "sops has no key" not in project.run("plan", "prod", env=encrypted).stdout
    project.run("adopt", "prod", "--refresh", env=encrypted)
    assert project.files() == before
    assert ".sops.yaml" in project.git("ls-files")


def test_a_rotated_secret_comes_back_encrypted(cluster, namespace, project, encrypted, hotfix):
    project.sync()
    for password in ("rotated", "again"):
        hotfix(f'patch secret db -p {{"stringData":{{"password":"{password}"}}}}')
        assert "data.password" in project.run("plan", "prod", env=encrypted, status=1).stdout
        project.run("adopt", "prod", "--refresh", env=encrypted)
        project.run("plan", "prod", env=encrypted)
        project.sync()
    source = project.root / project.source_of("Secret/db")
    assert "YWdhaW4=" in cluster.run("env", *map("=".join, encrypted.items()), "sops", "decrypt", source)
    assert "YWdhaW4" not in str(project.files())


def test_sops_is_refused_for_argo_and_a_missing_rule_loses_nothing(programs, new_project, offline):
    argo = new_project(applier="argocd")
    for project in (argo, offline):
        project.configure(secrets="sops")
    assert "Argo CD cannot decrypt" in argo.refuses("render")
    error = offline.refuses(
        "adopt", "prod", "--from", offline.dump(thing("v1", "Secret", "db", data={"a": "aHVudGVyMg=="}))
    )
    assert "creation rule" in error
    assert "aHVudGVyMg" not in error


def test_true_is_not_taken_for_1_in_a_plan_or_a_merge(cluster, namespace, project):
    cluster.await_established(cluster.apply(custom_kind("flags.example.com"), "lab"))
    obj = cluster.create(thing("flags.example.com/v1", "Widget", "a", namespace, spec={"a": 1, "b": [False]}))
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    cluster.kubectl(
        "patch", "-n", namespace, "widgets.flags.example.com/a", "--type=merge", "-p", '{"spec": {"a": true, "b": [0]}}'
    )
    assert [field["path"] for field in project.plan(status=1)["changes"]["Widget/a"]["fields"]] == ["spec.a", "spec.b"]
    project.run("adopt", "prod", "--refresh")
    assert not changes(project.adopted()["Widget/a"]["spec"], cluster.get(obj)["spec"])
    project.plan(status=0)
