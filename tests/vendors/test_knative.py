"""The shipped template for Knative Eventing, from its operator's installation to a later release."""

import pytest

from gen.kube.objects import Ref
from lab.flux import Flux
from lab.processes import wait_for
from tests.oracle import changes
from tests.support import REPOSITORY, content, custom_kind, revisions, thing
from tests.transcripts import WAIT_FOR_SYNC, install_flux_crds, opening_of, shell_in_clone, sync_from_remote
from tests.vendors.files import add_release, as_text, configure_app
from tests.vendors.knative import NAMESPACE, install_as_the_operator_did, own_release, public_release

PAGE = REPOSITORY / "docs/templates/knative-eventing.md"
OWNER = thing("operator.knative.dev/v1alpha1", "KnativeEventing", NAMESPACE, NAMESPACE)
TUNING = {"loglevel.controller": "debug"}
# Marks of ours and of Flux, and what the server and its controllers fill in.
NOT_UPSTREAMS = (
    r"\['(labels|annotations)'\]\['(gitops-gen|kustomize\.toolkit|deployment\.kubernetes|[^']*\.knative-eventing/)",
    r"\['clusterIPs?'\]",
)


def with_template(project, *versions):
    project.run("init", "prod", "--template", NAMESPACE)
    project.configure(apps={NAMESPACE: {"template": NAMESPACE, "prune": True}})
    for version in versions:
        add_release(project, NAMESPACE, version, own_release(version))


def upgrade(project, plane, version):
    """Upgrade, and run what `plan` then prints to get rid of what upstream has dropped."""
    configure_app(project, NAMESPACE, values={"version": version})
    project.run("render")
    project.sync()
    project.run("observe", "prod")
    for note in project.plan()["notes"]:
        if "command" in note:
            plane.run("sh", "-c", note["command"])
    project.sync()


def comparable(live):
    marks = {key: live["metadata"].get(key, {}) for key in ("labels", "annotations")}
    return marks | content(live) | ({"rules": None} if "aggregationRule" in live else {})


def names_in(plane, objects):
    """The objects of these kinds that the cluster has from any release."""
    kinds = ",".join(sorted({obj["kind"] for obj in objects}))
    return set(plane.kubectl("get", kinds, "-A", "-l", "eventing.knative.dev/release", "-o", "name").split())


def test_upstreams_0_10_is_adopted_handed_over_and_upgraded_to_a_fresh_0_14(public_data, empty_cluster, new_project):
    plane = empty_cluster
    releases = {version: public_release(public_data, version) for version in ("0.10.0", "0.11.0", "0.14.2")}
    old_owner = install_as_the_operator_did(plane, releases["0.10.0"])
    plane.apply(thing("v1", "ConfigMap", "config-logging", NAMESPACE, data=TUNING), "kubectl")
    history = revisions(plane)
    project = new_project(plane)
    with_template(project)
    for version, objects in releases.items():
        add_release(project, NAMESPACE, version, objects)

    report = project.run("adopt", "prod", "-n", NAMESPACE).stdout
    assert "Adopted 50 objects onto release files, 1 with a patch." in report
    assert "no restarts, no removals" in report
    for _ in range(4):
        project.sync()
        project.run("observe", "prod")
    project.sync()
    wait_for(lambda: not plane.get(old_owner), "the old owner's deletion")
    assert "handover" not in project.run("observe", "prod").stdout
    assert revisions(plane) == history

    upgrade(project, plane, "0.11.0")
    upgrade(project, plane, "0.14.2")
    project.plan("--fail-on=difference,lingering", status=0)
    assert "version: 0.14.2" in project.read("overlays/prod/cluster.lock")

    # The oracle is what kubectl makes of upstream's file on the same server, once all that we applied has gone.
    wanted = list({Ref.of(obj): obj for obj in releases["0.14.2"]}.values())
    plane.settle()
    upgraded, names = [plane.get(obj) for obj in wanted], names_in(plane, wanted)
    owner_uid = plane.get(OWNER)["metadata"]["uid"]
    for live in upgraded:
        references = [each["uid"] for each in live["metadata"].get("ownerReferences", ())]
        assert references == ([owner_uid] if "namespace" in live["metadata"] else []), Ref.of(live)
    kinds = ",".join(sorted({obj["kind"] for obj in wanted} - {"Namespace"}))
    plane.kubectl("delete", kinds, "-A", "-l", "gitops-gen/app", "--wait=false")
    wait_for(lambda: not any(plane.get(obj) for obj in wanted[1:]), "the deletions")
    plane.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=as_text(wanted))
    assert names_in(plane, wanted) == names
    for live in upgraded:
        fresh = plane.get(live)
        if Ref.of(live).name == "config-logging":
            fresh["data"] |= TUNING
        assert not changes(comparable(fresh), comparable(live), NOT_UPSTREAMS), Ref.of(live)


def test_the_commands_of_the_page_adopt_and_upgrade(empty_cluster, tmp_path):
    plane = empty_cluster
    install_flux_crds(plane)
    install_as_the_operator_did(plane, own_release("0.10.0"))
    history = revisions(plane)
    (tmp_path / "Downloads").mkdir()
    for version in ("0.10.0", "0.11.0"):
        (tmp_path / f"Downloads/eventing-{version}.yaml").write_text(as_text(own_release(version)))
    flux = Flux(plane)
    with shell_in_clone(tmp_path, plane.env) as shell:
        stand_ins = {WAIT_FOR_SYNC: lambda: sync_from_remote(shell, flux, tmp_path)}
        shell.check("cd platform", "gitops-gen init prod --applier flux")
        shell.follow(opening_of(PAGE), stand_ins)
        assert plane.get(OWNER)
        assert revisions(plane) == history
        shell.follow(PAGE.read_text().partition("## Upgrade")[2], stand_ins)
    for obj in own_release("0.11.0"):
        live = plane.get(obj)
        assert live["metadata"]["labels"].items() >= obj["metadata"].get("labels", {}).items()
        assert live.get("rules") == obj.get("rules")


@pytest.fixture
def installed():
    return [*own_release("0.10.0"), custom_kind("operator.knative.dev", "KnativeEventing", version="v1alpha1")]


def test_the_installed_versions_files_are_asked_for(offline, installed):
    with_template(offline, "0.11.0")
    message = offline.refuses("adopt", "prod", "--complete", "--from", offline.dump(*installed))
    assert "has no release files for version 0.10.0" in message
    assert "in releases/knative-eventing/0.10.0/. The project has 0.11.0." in message


def test_a_new_installation_needs_a_version(offline):
    with_template(offline)
    dump = offline.dump(thing("v1", "Namespace", "default", None))
    assert "Set apps.knative-eventing.values.version" in offline.refuses(
        "observe", "prod", "--complete", "--from", dump
    )


def test_files_of_another_version_are_refused(offline, installed):
    with_template(offline, "0.10.0")
    offline.adopt_dump(*installed, args=["--complete"])
    add_release(offline, NAMESPACE, "0.11.0", own_release("0.10.0"))
    configure_app(offline, NAMESPACE, values={"version": "0.11.0"})
    assert "the files in releases/knative-eventing/0.11.0/ are of version 0.10.0" in offline.refuses("render")


@pytest.mark.parametrize(
    ("version", "path"),
    [("0.12.0", "0.10.0 -> 0.11 -> 0.12.0"), ("0.16.1", "0.10.0 -> 0.11 -> 0.14 -> 0.15 -> 0.16.1")],
)
def test_a_jump_is_refused_with_the_whole_path(offline, installed, version, path):
    with_template(offline, "0.10.0")
    offline.adopt_dump(*installed, args=["--complete"])
    configure_app(offline, NAMESPACE, values={"version": version})
    assert f"The path is {path}\n" in offline.refuses("render")


def test_the_owners_api_version_follows_the_cluster(offline, installed):
    with_template(offline, "0.10.0")
    offline.adopt_dump(*installed, args=["--complete", "-n", NAMESPACE])
    assert offline.output()[f"KnativeEventing/{NAMESPACE}"]["apiVersion"] == "operator.knative.dev/v1alpha1"
    newer = custom_kind("operator.knative.dev", "KnativeEventing", version="v1beta1")
    offline.run("observe", "prod", "--complete", "--from", offline.dump(*installed[:-1], newer))
    assert offline.output()[f"KnativeEventing/{NAMESPACE}"]["apiVersion"] == "operator.knative.dev/v1beta1"
