"""Adopt what is installed, install what is missing, and never both."""

import json
import re

import pytest

from gen import yaml
from gen.kube.objects import Ref
from gen.kube.references import containers
from lab.flux import Flux
from lab.proxy import proxy_for
from tests.helm.releases import helm, retire
from tests.oracle import changes
from tests.support import Project, container_of, content, revisions, thing
from tests.templates.openebs_installs import (
    CHART,
    CLASSES,
    PAGE,
    create_classes_as_the_api_server_does,
    public_file,
    public_objects,
    template_objects,
    with_openebs,
)
from tests.transcripts import WAIT_FOR_SYNC, opening_of, shell_in_clone

pytestmark = pytest.mark.xdist_group("spare")
WORKLOADS = 7


@pytest.fixture
def plane(spare_cluster):
    """A cluster without OpenEBS. Its namespace may be there."""
    yield spare_cluster
    unmarked = thing("v1", "Namespace", "openebs", None, {"managedFields": [{}]})
    spare_cluster.request("PUT", spare_cluster.path_of(unmarked), unmarked)
    spare_cluster.kubectl("delete", "deploy,ds,svc,cm,sa,secret", "--all", "-n", "openebs")
    roles = ("openebs-maya-operator", "storage-operator", "disks-openebs")
    spare_cluster.kubectl("delete", "clusterrole,clusterrolebinding", *roles, "--ignore-not-found")
    spare_cluster.kubectl("delete", "storageclass", *CLASSES, "--ignore-not-found")
    spare_cluster.kubectl(
        "delete", "crd", "blockdevices.openebs.io", "blockdeviceclaims.openebs.io", "--ignore-not-found"
    )


@pytest.fixture
def storage(new_project, plane):
    return with_openebs(new_project(plane))


@pytest.fixture
def ours(new_project):
    return lambda version: template_objects(new_project(), version)


@pytest.fixture
def public(public_data):
    return lambda release: public_objects(public_data, release)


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


def classes(plane):
    """The identity and the settings of each default StorageClass."""
    found = {}
    for obj in plane.request("GET", "/apis/storage.k8s.io/v1/storageclasses")["items"]:
        metadata = obj["metadata"]
        if metadata["name"] in CLASSES:
            settings = {key: text for key, text in metadata.get("annotations", {}).items() if "kubectl" not in key}
            found[metadata["name"]] = (metadata["uid"], settings, content(obj))
    return found


def images(plane):
    """Every image that a workload runs, or names in a variable."""
    found = [container for obj in workloads(plane).values() for _, container in containers(obj)]
    named = {each["value"] for container in found for each in container["env"] if each["name"].endswith("_IMAGE")}
    return named | {container["image"] for container in found}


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
    if release == "1.12":
        create_classes_as_the_api_server_does(plane, "/var/openebs/local")
    before = classes(plane)
    check_adopted_unchanged(storage, plane)
    assert {obj["kind"] for obj in storage.objects("overlays/prod/patches").values()} <= {"ConfigMap", "StorageClass"}
    assert classes(plane) == before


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
        assert classes(plane).keys() == {"openebs-hostpath", "openebs-device"}
        storage.run("observe", "prod", "--kubeconfig", proxy.kubeconfig)
    storage.run("observe", "prod")
    assert storage.files("manifests") == output
    storage.plan(status=0)


@pytest.mark.parametrize("source", ["ours", "public"])
def test_one_value_upgrades_1_12_and_keeps_the_tuning(request, storage, plane, source):
    install(plane, request.getfixturevalue(source)("1.12" if source == "public" else "1.12.0"))
    if source == "public":
        create_classes_as_the_api_server_does(plane, "/var/openebs/local")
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


def install_with_helm(plane, major):
    """Install 1.12 with a memory limit and a path of its own, and edit one of its classes."""
    values = {"localPath": "/mnt/fast", "ndm": {"resources": {"limits": {"memory": "300Mi"}}}}
    helm(plane, "install", "disks", CHART, "-n", "openebs", "--create-namespace", values=values, major=major)
    create_classes_as_the_api_server_does(plane, "/mnt/fast")
    plane.kubectl("annotate", "storageclass", "openebs-hostpath", "storageclass.kubernetes.io/is-default-class=true")
    plane.kubectl("patch", "storageclass", "openebs-hostpath", "-p", '{"allowVolumeExpansion": true}')


def check_is_2_12(plane):
    found = images(plane)
    assert {image for image in found if not re.fullmatch(r"quay.io/openebs/.*:2.12.2", image)} == {
        "quay.io/openebs/node-disk-manager:1.6.1",
        "quay.io/openebs/node-disk-operator:1.6.1",
    }
    live = workloads(plane)
    operator, manager = (container_of(live[f"disks-openebs-{part}"]) for part in ("ndm-operator", "ndm"))
    for probe in (operator["livenessProbe"], operator["readinessProbe"]):
        assert probe["httpGet"]["port"] == 8585 and "exec" not in probe
    assert operator["readinessProbe"]["failureThreshold"] == 3
    assert manager["resources"] == {"limits": {"memory": "300Mi"}}
    assert {"name": "devmount", "mountPath": "/dev"} in manager["volumeMounts"]
    variables = container_of(live["disks-openebs-localpv-provisioner"])["env"]
    assert {"name": "OPENEBS_IO_BASE_PATH", "value": "/mnt/fast"} in variables
    assert {"name": "BDC_BD_BIND_RETRIES", "value": "12"} in variables
    assert helm(plane, "list", "-n", "openebs", "--short") == ""


@pytest.mark.parametrize("major", [3, pytest.param(4, marks=pytest.mark.exhaustive)])
def test_the_pages_commands_upgrade_a_helm_installation(plane, tmp_path, major):
    install_with_helm(plane, major)
    before, classes_before = workloads(plane), classes(plane)
    flux, histories = Flux(plane), [revisions(plane, "openebs")]
    project = Project(tmp_path / "platform", plane.kubeconfig)
    with shell_in_clone(tmp_path, plane.env) as shell:

        def sync():
            shell.check("rm -rf ~/applied", "git clone ~/remote.git ~/applied")
            assert not flux.sync(tmp_path / "applied")
            histories.append(revisions(plane, "openebs"))

        shell.check("cd platform")
        project.run("init", "prod", "--applier", "flux")
        project.configure(applier={"prune": True})
        shell.follow(opening_of(PAGE), {WAIT_FOR_SYNC: sync})

    installed, adopted, _ = histories
    assert adopted == installed
    check_is_2_12(plane)
    for name, obj in workloads(plane).items():
        assert obj["metadata"]["uid"] == before[name]["metadata"]["uid"]
        assert obj["spec"]["template"]["metadata"]["labels"]["openebs.io/version"] == "2.12.2"
    assert classes(plane) == classes_before
    in_git = {obj["metadata"]["name"]: obj for obj in project.output().values() if obj["kind"] == "StorageClass"}
    assert in_git.keys() == {"openebs-hostpath", "openebs-device"}
    for name, obj in in_git.items():  # so a rebuilt cluster gets the same classes
        _, annotations, fields = classes_before[name]
        assert obj["metadata"]["annotations"] == annotations
        assert fields.items() <= (obj | {"reclaimPolicy": "Delete"}).items()
    project.plan("--fail-on=difference,lingering", status=0)


@pytest.mark.exhaustive
@pytest.mark.parametrize("major", [3, 4])
def test_an_upgrade_that_helm_blocks_is_flagged_and_completes_once_helm_is_retired(storage, plane, major):
    install_with_helm(plane, major)
    check_adopted_unchanged(storage, plane)
    storage.write("overlays/prod/overlay.yaml", storage.read("overlays/prod/overlay.yaml").replace("1.12.0", "2.12.2"))
    storage.run("render")
    plan = storage.run("plan", "prod", status=1).stdout
    assert "invalid Deployment openebs/disks-openebs-ndm-operator" in plan
    assert "gitops-gen helm retire prod" in plan
    assert "more than 1 handler type" in storage.sync(may_fail=True)["prod-storage"]

    retire(storage, plane)
    assert not storage.applier.sync(storage.root)
    check_is_2_12(plane)
    storage.plan("--fail-on=difference,lingering", status=0)


@pytest.mark.exhaustive
def test_a_helm_installation_of_1_11_is_refused_and_can_be_adopted_as_its_chart(storage, plane):
    values = {"version": "1.11.0", "ndm": {"tag": "0.6.0"}}
    helm(plane, "install", "disks", CHART, "-n", "openebs", "--create-namespace", values=values)
    message = storage.refuses("adopt", "prod", "-n", "openebs")
    assert "shows version 1.11.0" in message and "Add --charts" in message
    storage.configure(apps={})
    report = storage.run("adopt", "prod", "-n", "openebs", "--charts").stdout
    assert "Adopted 1 Helm release with chart and values" in report and "no restarts, no removals" in report


def test_3_10_is_refused_and_can_be_adopted_in_the_way_that_is_printed(storage, plane, public_data):
    manifest = public_file(public_data, "3.10")
    plane.kubectl("apply", "-f", manifest)
    history, before = revisions(plane, "openebs"), classes(plane)
    message = storage.refuses("adopt", "prod", "-n", "openebs")
    assert "shows version 3.5.0, and this template supports only 1.12.0, and 2.12.0 to 2.12.2" in message
    assert message.splitlines()[0] in PAGE.read_text()

    command, _, *settings = re.findall(r"`([^`]+)`", message.replace("VERSION", "3.10.0"))
    directory = re.search(r"releases/\S+/", message)[0].replace("VERSION", "3.10.0")
    storage.write(directory + manifest.name, manifest.read_text())
    storage.configure(apps={"storage": {"namespace": "openebs"} | yaml.load("\n".join(settings), "the message")})
    assert "no restarts, no removals" in storage.run(*command.split()[1:]).stdout
    assert not storage.files("overlays/prod/patches")
    assert len(storage.output()) == len(public_objects(public_data, "3.10"))
    storage.sync()
    assert (revisions(plane, "openebs"), classes(plane)) == (history, before)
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
