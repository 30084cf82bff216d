"""Knative's rename of its owner, on a real control plane with the garbage collector running."""

import pytest

from gen import yaml
from gen.kube.objects import Ref
from lab import flux
from lab.controlplane import ApiRefusal
from lab.processes import wait_for
from lab.proxy import proxy_for
from tests.ownership.conftest import NEW, OLD, SETTINGS, install_kinds, reference
from tests.support import codes, config_map, thing

pytestmark = pytest.mark.xdist_group("argocd")
AFTER_EACH_SYNC = [
    ("step 2 of 4", {"Eventing": True}),
    ("step 3 of 4", {"Eventing": False, "KnativeEventing": True}),
    ("loses its protection", {"KnativeEventing": True}),
    ("leaves git", {"KnativeEventing": True}),
]


def finish(eventing, old):
    eventing.project.sync()
    wait_for(lambda: not eventing.plane.get(old), "the old owner's deletion")
    assert "handover" not in eventing.observe()
    assert eventing.is_intact()
    eventing.project.plan(status=0)


def test_the_handover_keeps_every_dependent(cluster, eventing, synced):
    eventing.project = synced
    assert "step 1 of 4" in eventing.install()
    naive = cluster.create(thing(NEW["apiVersion"], NEW["kind"], "naive", eventing.namespace))
    with pytest.raises(ApiRefusal, match="Only one reference can have Controller set to true"):
        cluster.apply(
            config_map("extra", eventing.namespace, {"ownerReferences": [reference(naive)]}), "kustomize-controller"
        )
    assert set(synced.adopted()) == {"Eventing/eventing", "ConfigMap/extra"}
    assert "ownerReferences" not in str(synced.files("manifests"))

    for step, owners in AFTER_EACH_SYNC:
        assert not synced.plan("--fail-on", "data-loss,stale-owner,restart,invalid", status=0)["unknown"]
        assert step in eventing.advance(1)
        assert eventing.owners() == owners
    finish(eventing, eventing.old)
    assert cluster.get(eventing.new)["spec"] == SETTINGS
    assert set(synced.adopted()) == {"ConfigMap/extra"}


@pytest.mark.parametrize(("controller", "manager"), [(True, "kubectl-create"), (False, "eventing-operator")])
def test_each_step_can_be_repeated_or_reach_only_half_of_the_objects(cluster, eventing, project, controller, manager):
    eventing.install(controller, manager)
    assert not [note for note in project.notes(eventing.namespace).values() if note["code"] == "lingering"]
    for number, (step, _) in enumerate(AFTER_EACH_SYNC):
        output = project.files("manifests")
        eventing.observe()
        if number in (1, 2):
            half = [obj for obj in flux.build(cluster, project.apps()[0]) if obj["metadata"]["name"] != "extra"]
            flux.Kustomization(cluster, f"prod-{eventing.namespace}").reconcile(half)
            eventing.observe()
        assert project.files("manifests") == output
        project.sync()
        assert step in eventing.advance(1)
    finish(eventing, eventing.old)


def test_a_downgrade_hands_the_dependents_back(cluster, eventing, project):
    eventing.install()
    eventing.advance(5)
    eventing.configure(owner=OLD, previousOwners=[NEW])
    assert "has changed since cluster.lock" in project.refuses("render")
    assert "step 1 of 4" in eventing.observe()
    assert "leaves git" in eventing.advance(4)
    finish(eventing, eventing.new)
    assert eventing.owners() == {"Eventing": True}
    assert cluster.get(eventing.old)["spec"] == SETTINGS


def test_what_holds_the_last_step_is_named(cluster, eventing, project):
    eventing.install()
    lease = thing(
        "coordination.k8s.io/v1", "Lease", "outside", eventing.namespace, {"ownerReferences": [reference(eventing.old)]}
    )
    cluster.create(lease, "somebody")
    owned = {"ownerReferences": [reference(eventing.old)]}
    role = cluster.create(thing("rbac.authorization.k8s.io/v1", "ClusterRole", eventing.namespace, None, owned), "op")
    cluster.kubectl(
        "patch",
        "eventing/eventing",
        "-n",
        eventing.namespace,
        "--type=merge",
        "-p",
        '{"metadata": {"finalizers": ["example.com/tidy"]}}',
        "--field-manager=operator",
    )
    report = eventing.advance(4)
    assert "step 3 of 4" in report
    assert f"held by: Lease {eventing.namespace}/outside" in report
    assert "its finalizer example.com/tidy" in report

    cluster.request("DELETE", cluster.path_of(lease))
    cluster.run("sh", "-c", report.partition("from outside its namespace. Run: ")[2].splitlines()[0])
    assert "ownerReferences" not in cluster.get(role)["metadata"]
    cluster.run("sh", "-c", report.partition("then run: ")[2].splitlines()[0])
    with proxy_for(cluster) as proxy:
        proxy.fail("/secrets", 403)
        assert (
            "held by: Secret could not be listed"
            in project.run("observe", "prod", "--kubeconfig", proxy.kubeconfig).stdout
        )
    assert "loses its protection" in eventing.observe()


# What is synced last, and what git then jumps to. 0 is before the handover, and 4 and 5 are the halves of step 4.
@pytest.mark.parametrize(
    ("synced_to", "jump"), [(1, 3), (1, 5), (2, 5), (3, 2), (3, 1), (3, 0), (5, 3), (5, 2), (5, 1)]
)
def test_any_other_order_loses_nothing_or_is_flagged_first(cluster, eventing, project, synced_to, jump):
    eventing.install()
    eventing.advance(synced_to - 1)
    project.sync()
    lock = yaml.load(project.read("overlays/prod/cluster.lock"), "lock")
    if jump:
        lock["owners"][eventing.namespace] |= {
            "step": jump,
            "owner": seen(cluster.get(eventing.new)) if jump > 1 else None,
        }
        project.write("overlays/prod/cluster.lock", lock)
    else:
        (project.root / "templates/knative-eventing/owner.yaml.j2").unlink()
        project.write(
            "templates/knative-eventing/app.yaml",
            project.read("templates/knative-eventing/app.yaml").replace("\nowner:", "\n#"),
        )
    project.run("render")
    flagged = set().union(*map(codes, project.plan()["changes"].values()))
    failures = project.sync(may_fail=True)
    assert eventing.is_intact()
    assert bool(failures) == ("invalid" in flagged) == (synced_to == 1)
    assert ("stale-owner" in flagged) == ((synced_to, jump) == (5, 2))


def seen(obj):
    return {"object": Ref.of(obj).key, "apiVersion": obj["apiVersion"], "uid": obj["metadata"]["uid"]}


def test_pruning_an_owner_or_a_dead_uid_is_flagged_as_data_loss(cluster, eventing, project):
    eventing.install()
    eventing.configure(patches=[])
    project.configure(applier={"unprotected": [{"kind": "Eventing"}]})
    project.run("render")
    project.sync()
    eventing.configure(previousOwners=[])
    project.write(
        "overlays/prod/cluster.lock", yaml.load(project.read("overlays/prod/cluster.lock"), "lock") | {"owners": {}}
    )
    project.remove("Eventing/eventing")
    assert codes(project.plan()["changes"]["Eventing/eventing"]) == {"data-loss"}
    project.sync()
    wait_for(lambda: not cluster.get(eventing.dependents[-1]), "the cascade")

    project.edit(
        "ConfigMap/extra", lambda obj: obj["metadata"].update(ownerReferences=[reference(eventing.old, False)])
    )
    assert codes(project.plan()["changes"]["ConfigMap/extra"]) == {"stale-owner", "data-loss"}


def test_a_rebuilt_cluster_loses_nothing_to_the_collector(eventing, project, empty_cluster, knative_crds):
    eventing.install()
    eventing.advance(5)
    install_kinds(empty_cluster, knative_crds)
    project.kubeconfig, project.applier = empty_cluster.kubeconfig, flux.Flux(empty_cluster)
    project.run("render", "--without-owners")
    project.sync()
    uids = {key: empty_cluster.get(obj)["metadata"]["uid"] for key, obj in project.output().items()}
    project.run("observe", "prod", "--new-cluster")
    project.sync()
    eventing.plane = empty_cluster
    eventing.collect()
    assert {key: empty_cluster.get(obj)["metadata"]["uid"] for key, obj in project.output().items()} == uids
    owner = empty_cluster.get(eventing.new)
    assert empty_cluster.get(eventing.dependents[0])["metadata"]["ownerReferences"] == [reference(owner)]
    assert owner["spec"] == SETTINGS
