"""Several teams, one set of cluster-wide parts."""

import pytest

from lab.processes import wait_for
from tests.ownership.conftest import reference
from tests.support import config_map, container_of, custom_kind, thing

pytestmark = pytest.mark.xdist_group("spare")
TEAMS = {
    "team-a": {"targetNamespaces": ["a-dev", "a-prod"], "values": {"version": "0.9.1"}},
    "team-b": {},
    "team-c": {"namespace": "c", "targetNamespaces": ["c-dev"]},
}


def with_teams(project, teams, command=("render",), status=0):
    if not (project.root / "templates").exists():
        project.run("init", "prod", "--template", "kabanero")
    project.configure(applier={"prune": True}, apps={"kabanero": {"template": "kabanero", "instances": teams}})
    return project.run(*command, status=status)


def without(teams, name):
    return {key: team for key, team in teams.items() if key != name}


def test_each_level_is_rendered_where_it_belongs(offline):
    with_teams(offline, TEAMS)
    objects = list(offline.output().values())
    controllers = {
        obj["metadata"]["namespace"]: container_of(obj)
        for obj in objects
        if "stack" in obj["metadata"]["name"] and obj["kind"] == "Deployment"
    }
    assert {namespace: each["env"][0]["value"] for namespace, each in controllers.items()} == {
        name: name for name in ("a-dev", "a-prod", "team-b", "c-dev")
    }
    assert controllers["a-dev"]["image"].endswith(":0.9.1")
    landing = offline.output()["Deployment/kabanero-landing"]
    assert container_of(landing)["image"].endswith(":0.9.2")
    assert set(landing["metadata"]["annotations"]) == {
        f"{prefix}.kabanero/claim" for prefix in ("team-a.team-a", "team-b.team-b", "c.team-c")
    }


def test_a_team_touches_only_its_own_files_and_the_claims(offline):
    with_teams(offline, without(TEAMS, "team-c"))
    before = offline.files("manifests")
    with_teams(offline, TEAMS)
    for path, text in offline.files("manifests").items():
        if path in before and not path.endswith("kustomization.yaml"):
            assert [line for line in text.splitlines() if b"c.team-c.kabanero/claim" not in line] == before[
                path
            ].splitlines()
        elif path not in before:
            assert b"c.team-c.kabanero/claim" in text


def test_teams_share_an_object_only_if_it_is_identical(offline):
    teams = {"one": {"targetNamespaces": ["both"]}, "two": {"targetNamespaces": ["both"]}}
    with_teams(offline, teams)
    role = offline.output()["Role/kabanero-operator-stack-controller"]
    assert set(role["metadata"]["annotations"]) == {"one.one.kabanero/claim", "two.two.kabanero/claim"}
    teams["two"]["values"] = {"version": "0.9.1"}
    error = with_teams(offline, teams, status=2).stderr
    assert "instances one and two" in error
    assert "containers[name=stack-controller].image" in error


@pytest.fixture
def console(spare_cluster, public_crd):
    spare_cluster.await_established(
        spare_cluster.apply(
            public_crd("consolelink", custom_kind("console.openshift.io", "ConsoleLink", "Cluster")), "lab"
        )
    )
    return lambda: {
        each["metadata"]["name"]: each["metadata"]["uid"]
        for each in spare_cluster.request("GET", "/apis/console.openshift.io/v1/consolelinks")["items"]
    }


def test_the_shared_parts_go_with_the_last_team_only(spare_cluster, new_project, console):
    project = new_project(spare_cluster)
    for _ in range(2):  # the owners, then the references to them
        with_teams(project, TEAMS, ("observe", "prod"))
        project.sync()
    links = console()
    assert len(links) == 3
    others = {
        key: spare_cluster.get(obj)
        for key, obj in project.output().items()
        if obj["metadata"].get("namespace") in ("team-b", "c", "c-dev")
    }
    assert [
        each["kind"] for each in others["Role/team-b/kabanero-operator-stack-controller"]["metadata"]["ownerReferences"]
    ] == ["Team"]

    with_teams(project, without(TEAMS, "team-a"))
    project.sync()
    assert console() == links
    for old in others.values():
        new = spare_cluster.get(old)
        assert (new["metadata"]["uid"], new["metadata"].get("generation")) == (
            old["metadata"]["uid"],
            old["metadata"].get("generation"),
        )
    assert spare_cluster.kubectl("get", "deploy", "-n", "a-dev") == ""

    with_teams(project, {})
    assert project.plan()["changes"]["ConsoleLink/kabanero-help-menu-docs"]["action"] == "delete"
    project.sync()
    wait_for(lambda: not console(), "pruning", 10)


def test_a_team_takes_over_from_an_old_kabanero(offline):
    spec = {"github": {"organization": "shop"}, "admissionControllerWebhook": {"image": "old"}}
    old = thing("kabanero.io/v1alpha2", "Kabanero", "kabanero", "team-a", {"uid": "1"}, spec=spec)
    offline.run("init", "prod", "--template", "kabanero")
    offline.configure(apps={"kabanero": {"template": "kabanero", "instances": {"team-a": None}}})
    report = offline.adopt_dump(
        old, config_map("cli", "team-a", {"ownerReferences": [reference(old)]}), args=["--complete"]
    )
    assert "kabanero/team-a: handover, step 1 of 4" in report.stdout
    assert offline.output()["Team/kabanero"]["spec"] == {
        "github": spec["github"],
        "repositoryType": "appsody",
        "version": "0.9.2",
        "targetNamespaces": ["team-a"],
    }

    team = offline.output()["Team/kabanero"]
    team["metadata"]["uid"] = "2"
    offline.run(
        "observe",
        "prod",
        "--complete",
        "--from",
        offline.dump(old, team, config_map("cli", "team-a", {"ownerReferences": [reference(old)]})),
    )
    assert [
        (each["uid"], each["controller"]) for each in offline.output()["ConfigMap/cli"]["metadata"]["ownerReferences"]
    ] == [("1", False), ("2", True)]
