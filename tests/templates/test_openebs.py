"""Adopt what is installed, install what is missing, and never both."""

import json

import pytest

from gen import yaml
from gen.kube.objects import Ref
from gen.kube.references import containers
from lab.proxy import proxy_for
from tests.oracle import changes
from tests.support import container_of, revisions, thing

pytestmark = pytest.mark.xdist_group("spare")
WORKLOADS = 7


@pytest.fixture
def plane(spare_cluster):
    """A cluster without OpenEBS. Its namespace may be there."""
    yield spare_cluster
    unmarked = thing("v1", "Namespace", "openebs", None, {"managedFields": [{}]})
    spare_cluster.request("PUT", spare_cluster.path_of(unmarked), unmarked)
    spare_cluster.kubectl("delete", "deploy,ds,svc,cm,sa", "--all", "-n", "openebs")
    spare_cluster.kubectl(
        "delete", "clusterrole,clusterrolebinding", "openebs-maya-operator", "storage-operator", "--ignore-not-found"
    )
    spare_cluster.kubectl(
        "delete", "crd", "blockdevices.openebs.io", "blockdeviceclaims.openebs.io", "--ignore-not-found"
    )


@pytest.fixture
def storage(new_project, plane):
    return with_openebs(new_project(plane))


def with_openebs(project, **app):
    project.run("init", "prod", "--template", "openebs")
    project.configure(apps={"storage": {"template": "openebs", "namespace": "openebs", **app}})
    return project


@pytest.fixture
def ours(new_project):
    """The template's objects for a version, as if somebody had installed them by hand."""

    def make(version):
        project = with_openebs(new_project(), values={"version": version})
        project.run("observe", "prod", "--from", project.dump(), "--complete")
        objects = [obj for key, obj in project.output().items() if key != "ConfigMap/storage-components"]
        for obj in objects:
            obj["metadata"].pop("annotations", None)
            labels = obj["metadata"].pop("labels")
            obj["metadata"]["labels"] = {
                key: value for key, value in labels.items() if not key.startswith(("gitops", "app.k"))
            }
        return objects

    return make


@pytest.fixture
def public(public_data):
    def read(release):
        text = (public_data / f"installs/openebs-{release}/openebs-operator.yaml").read_text()
        return [obj for _, obj in yaml.load_all(text.replace("k8s.io/v1beta1", "k8s.io/v1"), release)]

    return read


def install(plane, objects):
    first = sorted(objects, key=lambda obj: obj["kind"] != "Namespace")
    plane.kubectl("apply", "-f", "-", stdin="---\n".join(map(yaml.dump, first)))


def as_helm_would(objects):
    """Other names, selectors and container names."""
    text = json.dumps(objects)
    for old, new in {
        "openebs-maya-operator": "operator",
        "openebs-ndm-config": "disks",
        "maya-apiserver-service": "api",
    }.items():
        text = text.replace(f'"{old}"', f'"storage-{new}"')
    objects = json.loads(text)
    for obj in objects:
        if obj["kind"] in ("Deployment", "DaemonSet"):
            part = obj["metadata"]["name"].partition("-")[2]
            obj["metadata"]["name"] = f"storage-{part}"
            obj["spec"]["selector"] = {"matchLabels": {"app": "openebs", "component": part}}
            obj["spec"]["template"]["metadata"]["labels"] = {"app": "openebs", "component": part, "release": "storage"}
            for number, (_, container) in enumerate(containers(obj)):
                container.update(name=f"storage-{number}", image=f"mirror.example.com/{container['image']}")
        if obj["kind"] == "Service":
            obj["spec"]["selector"] = {"component": "apiserver", "release": "storage"}
    return objects


def workloads(plane):
    items = json.loads(plane.kubectl("get", "deploy,ds", "-n", "openebs", "-o", "json"))["items"]
    return {obj["metadata"]["name"]: obj for obj in items}


def creates(project):
    planned = project.plan()["changes"]
    assert {change["action"] for change in planned.values()} <= {"create"}, planned
    return set(planned) - {"ConfigMap/storage-components"}


def check_adopted_unchanged(project, plane):
    before, history = workloads(plane), revisions(plane, "openebs")
    report = project.run("adopt", "prod", "-n", "openebs")
    assert "no restarts, no removals" in report.stdout
    assert creates(project) == set()
    project.sync()
    assert not changes(
        {name: obj["spec"] for name, obj in before.items()},
        {name: obj["spec"] for name, obj in workloads(plane).items()},
    )
    assert revisions(plane, "openebs") == history
    assert all("gitops-gen/component" in obj["metadata"]["labels"] for obj in workloads(plane).values())
    files = project.files()
    project.run("observe", "prod")
    project.run("adopt", "prod", "-n", "openebs")
    assert project.files() == files
    return report


@pytest.mark.parametrize("release", ["2.12", "1.12"])
def test_the_public_install_is_adopted_with_no_patch_to_a_workload(storage, plane, public, release):
    install(plane, public(release))
    check_adopted_unchanged(storage, plane)
    assert not [path for path in storage.files("overlays/prod/patches") if "configmap" not in path]


def test_a_helm_style_installation_keeps_its_names(storage, plane, ours):
    install(plane, as_helm_would(ours("2.12.0")))
    report = check_adopted_unchanged(storage, plane)
    assert "values:\n      version: 2.12.0\n      imagePrefix: mirror.example.com/openebs" in storage.read(
        "overlays/prod/overlay.yaml"
    )
    assert "pins openebs/jiva:2.12.0" in report.stderr
    index = storage.output()["ConfigMap/storage-components"]["data"]
    assert (index["apiserver"], index["role"], index["ndm-config"]) == (
        "storage-apiserver",
        "storage-operator",
        "storage-disks",
    )


@pytest.mark.parametrize("missing", [("storage-apiserver", "storage-ndm"), ("storage-api", "storage-disks")])
def test_exactly_the_missing_components_are_installed_and_fit_in(storage, plane, ours, missing):
    install(plane, [obj for obj in as_helm_would(ours("2.12.0")) if obj["metadata"]["name"] not in missing])
    storage.run("adopt", "prod", "-n", "openebs")
    lacks_workloads = "storage-ndm" in missing
    expected = (
        {"Deployment/maya-apiserver", "DaemonSet/openebs-ndm"}
        if lacks_workloads
        else {"Service/maya-apiserver-service", "ConfigMap/openebs-ndm-config"}
    )
    assert creates(storage) == expected
    storage.sync()
    live = workloads(plane)
    assert len(live) == WORKLOADS
    assert {obj["spec"]["template"]["spec"]["serviceAccountName"] for obj in live.values()} == {"storage-operator"}
    [service] = (obj for obj in storage.output().values() if obj["kind"] == "Service")
    selected = [
        name
        for name, obj in live.items()
        if service["spec"]["selector"].items() <= obj["spec"]["template"]["metadata"]["labels"].items()
    ]
    assert selected == ["maya-apiserver" if lacks_workloads else "storage-apiserver"]


def test_an_empty_cluster_gets_everything_once_it_has_been_read(storage, plane):
    assert "cluster.lock does not say" in storage.refuses("render")
    with proxy_for(plane) as proxy:
        proxy.fail("/deployments", 403)
        for command in ("observe", "adopt"):
            assert "deployments was not read (forbidden)" in storage.refuses(
                command, "prod", "--kubeconfig", proxy.kubeconfig
            )
        assert "not in the dump" in storage.refuses("observe", "prod", "--from", storage.dump())
        storage.run("observe", "prod")
        output = storage.files("manifests")
        storage.sync()
        assert len(workloads(plane)) == WORKLOADS
        storage.run("observe", "prod", "--kubeconfig", proxy.kubeconfig)
    storage.run("observe", "prod")
    assert storage.files("manifests") == output
    storage.plan(status=0)


@pytest.mark.parametrize("source", ["ours", "public"])
def test_one_value_upgrades_1_12_and_keeps_the_tuning(request, storage, plane, source):
    install(plane, request.getfixturevalue(source)("1.12" if source == "public" else "1.12.0"))
    plane.kubectl("-n", "openebs", "set", "resources", "ds/openebs-ndm", "--limits=memory=300Mi")
    check_adopted_unchanged(storage, plane)
    assert "limits:\n            memory: 300Mi" in storage.read(
        "overlays/prod/patches/storage/daemonset_openebs-ndm.yaml"
    )

    storage.write("overlays/prod/overlay.yaml", storage.read("overlays/prod/overlay.yaml").replace("1.12.0", "2.12.0"))
    assert "pins" not in storage.run("render").stderr
    storage.sync()
    live = workloads(plane)
    assert {each["image"].rpartition(":")[2] for obj in live.values() for _, each in containers(obj)} == {
        "2.12.0",
        "1.6.1",
    }
    assert container_of(live["openebs-ndm"])["resources"] == {"limits": {"memory": "300Mi"}}
    storage.plan(status=0)


def test_plain_files_move_onto_the_template_with_their_edits(offline, ours):
    objects = ours("2.12.1")
    offline.adopt_dump(*objects)
    offline.edit("Deployment/maya-apiserver", lambda obj: obj["spec"].update(replicas=2))
    with_openebs(offline).adopt_dump(*objects, args=["--complete"])
    assert {obj["kind"] for obj in offline.adopted().values()} == {"CustomResourceDefinition"}
    assert offline.output()["Deployment/maya-apiserver"]["spec"]["replicas"] == 2
    assert "version: 2.12.1" in offline.read("overlays/prod/overlay.yaml")


def test_several_matches_or_one_elsewhere_are_listed(offline, ours):
    [apiserver] = (obj for obj in ours("2.12.0") if Ref.of(obj).name == "maya-apiserver")

    def observe(*places):
        copies = (
            apiserver | {"metadata": apiserver["metadata"] | {"namespace": namespace, "name": name}}
            for namespace, name in places
        )
        return offline.refuses("observe", "prod", "--complete", "--from", offline.dump(*copies))

    with_openebs(offline)
    assert "openebs/one, openebs/two" in observe(("openebs", "one"), ("openebs", "two"))
    assert "not in namespace openebs:\n  storage/one" in observe(("storage", "one"))
