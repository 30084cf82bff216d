"""Several teams, one set of cluster-wide parts."""

import re

import pytest

from gen import yaml
from lab.processes import wait_for
from tests.ownership.conftest import reference
from tests.support import REPOSITORY, config_map, container_of, custom_kind, deployment, thing
from tests.templates.kabanero_operator import CONTROLLER, HOST, ROUTE_KIND, STACKS, TEKTON, kabanero, upstream_file

pytestmark = pytest.mark.xdist_group("spare")
PAGE = REPOSITORY / "docs/templates/kabanero.md"
TEAMS = {
    "team-a": {"targetNamespaces": ["a-dev", "a-prod"], "values": {"version": "0.9.1"}},
    "team-b": {},
    "team-c": {"namespace": "c", "targetNamespaces": ["c-dev"]},
}


def configure(project, teams, **values):
    if not (project.root / "templates").exists():
        project.run("init", "prod", "--template", "kabanero")
    app = {"template": "kabanero", "values": {"landingHost": HOST} | values, "instances": teams}
    project.configure(applier={"prune": True}, apps={"kabanero": app})


def with_teams(project, teams, live=(), status=0, **values):
    """Render for these teams, on a cluster that has only these objects."""
    configure(project, teams, **values)
    return project.run("observe", "prod", "--complete", "--from", project.dump(TEKTON, *live), status=status)


def without(teams, name):
    return {key: team for key, team in teams.items() if key != name}


def namespaces_with(project, kind, name):
    return {
        obj["metadata"].get("namespace"): obj
        for obj in project.documents("manifests/prod/apps").values()
        if obj["kind"] == kind and obj["metadata"]["name"].startswith(name)
    }


def images_of_controllers(project):
    controllers = namespaces_with(project, "Deployment", CONTROLLER)
    return {namespace: container_of(each)["image"] for namespace, each in controllers.items()}


def claims_on(obj):
    return {key.removesuffix(".kabanero/claim") for key in obj["metadata"]["annotations"] if key.endswith("/claim")}


def test_each_level_is_rendered_where_it_belongs(offline):
    with_teams(offline, TEAMS)
    image = "kabanero/kabanero-operator"
    assert images_of_controllers(offline) == {
        "team-a": f"{image}:0.9.1",
        "a-dev": f"{image}:0.9.1",
        "a-prod": f"{image}:0.9.1",
        "team-b": f"{image}:0.9.2",
        "c": f"{image}:0.9.2",
        "c-dev": f"{image}:0.9.2",
    }
    bindings = namespaces_with(offline, "RoleBinding", "kabanero-pipeline-deploy")
    deployers = {namespace: each["subjects"][0]["namespace"] for namespace, each in bindings.items()}
    assert deployers == {"a-dev": "team-a", "a-prod": "team-a", "team-b": "team-b", "c-dev": "c"}
    landing = offline.output()["Deployment/kabanero-landing"]
    assert container_of(landing)["image"] == "kabanero/landing:0.9.0"
    assert landing["metadata"]["labels"]["app.kubernetes.io/version"] == "0.9.0"
    assert claims_on(landing) == {"team-a.team-a", "team-b.team-b", "c.team-c"}


def test_a_team_can_have_only_the_stack_controller_that_upstream_has(offline):
    with_teams(offline, TEAMS, stackControllerInTargets=False)
    assert set(images_of_controllers(offline)) == {"team-a", "team-b", "c"}


def test_the_images_are_those_that_upstream_gives_each_version(offline, public_data):
    [table] = upstream_file(public_data, "versions.yaml")
    releases = {each["version"]: each["related-versions"] for each in table["kabanero"] if each["version"] >= "0.9"}
    assert len(releases) == 3

    def image(version, part):
        [found] = [each for each in table["related-software"][part] if each["version"] == releases[version][part]]
        image = "{repository}:{tag}".format(**found["identifiers"])
        return f"kabanero/kabanero-operator:{version}" if "FROM_POD" in image else image  # the operator's own

    for version in releases:
        with_teams(offline, {"team": {}}, version=version)
        assert images_of_controllers(offline) == {"team": image(version, "stack-controller")}
        assert container_of(offline.output()["Deployment/kabanero-landing"])["image"] == image(version, "landing")


@pytest.mark.parametrize(
    ("team", "live", "values", "error"),
    [
        ({}, None, {"version": "0.10.0"}, "app kabanero has version 0.10.0, and the template knows"),
        ({"values": {"version": 0.9}}, None, {}, "instance team has version 0.9, and the template knows"),
        ({}, {"version": "0.8.0"}, {}, "instance team has version 0.8.0, and the template knows"),
        ({}, {}, {}, "instance team has no version"),
        ({}, {"version": "0.9.1", "targetNamespaces": ["A b"]}, {}, "team/kabanero:2: targetNamespaces[0]"),
        ({}, None, {"landingHost": None}, "has no values.landingHost"),
        ({}, None, {"settings": {"version": "0.9.0"}}, "has version under values.settings"),
    ],
)
def test_what_would_be_a_guess_is_refused(offline, team, live, values, error):
    objects = [] if live is None else [kabanero("team", {"uid": "1"}, **live)]
    assert error in with_teams(offline, {"team": team}, objects, status=2, **values).stderr
    assert not offline.output()


def test_only_a_missing_stack_kind_and_a_wanted_landing_page_are_rendered(offline):
    optional = {"CustomResourceDefinition/stacks.kabanero.io", "Route/kabanero-landing"}
    with_teams(offline, {"team": {}})
    assert optional <= offline.output().keys()
    with_teams(offline, {"team": {}}, [custom_kind("kabanero.io", "Stack")], landing=False, landingHost=None)
    assert not optional & offline.output().keys()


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
    assert claims_on(namespaces_with(offline, "Role", CONTROLLER)["both"]) == {"one.one", "two.two"}
    teams["two"]["values"] = {"version": "0.9.1"}
    error = with_teams(offline, teams, status=2).stderr
    assert "instances one and two" in error
    assert f"containers[name={CONTROLLER}].image" in error


def test_a_team_shares_an_object_with_the_top_level_only_if_it_is_identical(offline):
    teams = {"kabanero": {}, "other": {}}
    with_teams(offline, teams)
    assert claims_on(offline.output()["Namespace/kabanero"]) == {"kabanero.kabanero", "other.other"}
    offline.write("templates/kabanero/settings.yaml", config_map(namespace="kabanero"))
    offline.write("templates/kabanero/instance/settings.yaml", config_map(namespace=None, mode="slow"))
    error = offline.refuses("render")
    assert "templates/kabanero/settings.yaml and instance kabanero of app kabanero both render" in error
    assert "differ in data.mode" in error


def test_a_team_takes_over_from_an_old_kabanero(offline):
    spec = {"version": "0.9.0", "targetNamespaces": ["dev"], "stacks": STACKS, "github": {"organization": "shop"}}
    old = kabanero("team-a", {"uid": "1"}, admissionControllerWebhook={"image": "old"}, **spec)
    cli = config_map("cli", "team-a", {"ownerReferences": [reference(old)]})
    configure(offline, {"team-a": None}, version="0.9.2")
    assert "kabanero/team-a: handover, step 1 of 4" in offline.adopt_dump(old, cli, args=["--complete"]).stdout
    team = offline.output()["Team/kabanero"]
    assert team["spec"] == spec | {"repositoryType": "appsody"}
    assert team["metadata"]["labels"]["app.kubernetes.io/version"] == "0.9.0"
    assert images_of_controllers(offline) == {"team-a": "kabanero/kabanero-operator:0.9.0"}
    assert set(namespaces_with(offline, "RoleBinding", "kabanero-pipeline-deploy-rolebinding")) == {"dev"}
    assert "Namespace/dev" not in offline.output()

    team["metadata"]["uid"] = "2"
    with_teams(offline, {"team-a": {"targetNamespaces": ["test"], "values": {"version": "0.9.1"}}}, [old, team, cli])
    references = offline.output()["ConfigMap/cli"]["metadata"]["ownerReferences"]
    assert [(each["uid"], each["controller"]) for each in references] == [("1", False), ("2", True)]
    assert offline.output()["Team/kabanero"]["spec"] == team["spec"] | {
        "version": "0.9.1",
        "targetNamespaces": ["test"],
    }


def test_a_migrated_team_is_not_upgraded_while_a_patch_holds_its_image(offline):
    old = kabanero(metadata={"uid": "1"}, version="0.9.1")
    container = {"name": CONTROLLER, "image": f"kabanero/kabanero-operator@sha256:{'ab' * 32}"}
    configure(offline, {"kabanero": {}})
    live = deployment(CONTROLLER, "kabanero", {"ownerReferences": [reference(old)]}, container)
    offline.adopt_dump(old, live, args=["--complete"])
    assert images_of_controllers(offline) == {"kabanero": container["image"]}

    app = yaml.load(offline.read("overlays/prod/overlay.yaml"), "overlay.yaml")["apps"]["kabanero"]
    app["instances"] = {"kabanero": {"values": {"version": "0.9.2"}}}
    offline.configure(apps={"kabanero": app})
    assert container["image"] in offline.refuses("render")
    offline.configure(apps={"kabanero": app | {"patches": []}})
    offline.run("render")
    assert images_of_controllers(offline) == {"kabanero": "kabanero/kabanero-operator:0.9.2"}


def test_what_goes_to_the_config_follows_the_teams_handover(offline):
    old = kabanero(metadata={"uid": "old"}, version="0.9.2")
    team = thing("kabanero.io/v1alpha2", "Team", "kabanero", "kabanero", {"uid": "team"})
    config = thing("kabanero.io/v1alpha2", "Config", "cluster", None, {"uid": "config"})
    configure(offline, {"kabanero": {}})

    def observe(owners, references, *flags):
        landing = [thing("v1", "ServiceAccount", "kabanero-landing", "kabanero", {"ownerReferences": references})]
        dump = offline.dump(old, *owners, *(landing if references else ()))
        report = offline.run("observe", "prod", "--from", dump, *flags).stdout
        rendered = offline.output()["ServiceAccount/kabanero-landing"]["metadata"].get("ownerReferences", ())
        return report, [(each["uid"], each["controller"], each["blockOwnerDeletion"]) for each in rendered]

    assert observe([config], [reference(old)], "--complete")[1] == []  # it cannot have two controllers
    demoted = [("old", False, False), ("config", True, True)]
    report, rendered = observe([config, team], [reference(old)], "--complete")
    assert ("step 2 of 4" in report, "gets no reference" in report, rendered) == (True, False, demoted)
    report, rendered = observe([config, team], [])  # a dump without ServiceAccounts says nothing about them
    assert ("step 2 of 4" in report, rendered) == (True, demoted)

    unchanged = reference(old, controller=False) | {"blockOwnerDeletion": False}
    assert observe([config, team], [unchanged], "--complete")[1] == [("old", False, True), ("config", True, True)]
    report, rendered = observe([config, team], [unchanged, reference(config)], "--complete")
    assert ("step 3 of 4" in report, "held by" in report, rendered) == (True, False, [("config", True, True)])

    report, rendered = observe([team], [reference(old)], "--complete")
    assert "held by: ServiceAccount kabanero/kabanero-landing refers to it, and no owner takes it over" in report
    assert rendered == []


def test_the_page_lists_every_value():
    values = yaml.load((REPOSITORY / "templates/kabanero/app.yaml").read_text(), "app.yaml")["values"]
    table = PAGE.read_text().partition("## Values")[2].partition("\n## ")[0]
    listed = re.findall(r"^\| `(\w+)` \| `(.*?)` \|", table, re.MULTILINE)
    assert {key: yaml.load(default, key) for key, default in listed} == values


@pytest.fixture
def console(spare_cluster, public_crd):
    for crd in (public_crd("consolelink", custom_kind("console.openshift.io", "ConsoleLink", "Cluster")), ROUTE_KIND):
        spare_cluster.await_established(spare_cluster.apply(crd, "lab"))
    spare_cluster.apply(TEKTON, "lab")
    return lambda: {
        each["metadata"]["name"]: each["metadata"]["uid"]
        for each in spare_cluster.request("GET", "/apis/console.openshift.io/v1/consolelinks")["items"]
    }


def test_the_shared_parts_go_with_the_last_team_only(spare_cluster, new_project, console):
    project = new_project(spare_cluster)
    configure(project, TEAMS)
    for _ in range(2):  # the owners, then the references to them
        project.run("observe", "prod")
        project.sync()
    links = console()
    assert len(links) == 3
    others = [
        spare_cluster.get(obj)
        for obj in project.output().values()
        if obj["metadata"].get("namespace") in ("team-b", "c", "c-dev")
    ]
    role = spare_cluster.get(namespaces_with(project, "Role", CONTROLLER)["team-b"])
    assert [each["kind"] for each in role["metadata"]["ownerReferences"]] == ["Team"]
    assert CONTROLLER in spare_cluster.kubectl("get", "deploy", "-n", "team-a")

    configure(project, without(TEAMS, "team-a"))
    project.run("render")
    project.sync()
    assert console() == links
    for old in others:
        new = spare_cluster.get(old)
        assert (new["metadata"]["uid"], new["metadata"].get("generation")) == (
            old["metadata"]["uid"],
            old["metadata"].get("generation"),
        )
    assert spare_cluster.kubectl("get", "deploy", "-n", "team-a") == ""

    configure(project, {})
    project.run("render")
    assert project.plan()["changes"]["ConsoleLink/kabanero-help-menu-docs"]["action"] == "delete"
    project.sync()
    wait_for(lambda: not console(), "pruning", 10)
