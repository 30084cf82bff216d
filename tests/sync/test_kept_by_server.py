"""Fields that the server fills in once, and that stay when git moves on."""

import json
import subprocess

import pytest

from lab.controlplane import ApiRefusal
from tests.support import codes, deployment, key_of, thing


def pod_of(obj):
    return obj["spec"]["template"]["spec"]


def reviews(project):
    """What `diff` and `plan` say: the risks and the notes, each by object."""
    for command in (["diff"], ["plan", "prod"]):
        found = json.loads(project.run(*command, "--format=json", status=None).stdout)
        risks = {key_of(change): codes(change) for change in found["changes"] if change["risks"]}
        yield risks, {key_of(note): note for note in found["notes"]}


def adopt_with_account(cluster, namespace, project, manager):
    obj = deployment(namespace=namespace)
    pod_of(obj)["serviceAccountName"] = "old"
    for each in (obj, thing("v1", "ServiceAccount", "old", namespace)):
        cluster.create(each, manager)
    project.configure(applier={"prune": True})
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    return obj


@pytest.mark.parametrize("manager", ["helm", "kubectl-create"])
def test_a_dropped_account_stays_until_another_is_named(cluster, namespace, project, manager):
    obj = adopt_with_account(cluster, namespace, project, manager)
    project.edit("Deployment/web", lambda obj: pod_of(obj).pop("serviceAccountName"))
    project.remove("ServiceAccount/old")
    for risks, notes in reviews(project):
        assert risks == {"ServiceAccount/old": {"dangling"}}
        assert "Write `serviceAccountName: default`" in notes["Deployment/web"]["message"]
        assert "command" not in notes["Deployment/web"]
    project.sync()
    assert pod_of(cluster.get(obj))["serviceAccountName"] == "old"
    project.plan("--fail-on=lingering", status=1)

    project.edit("Deployment/web", lambda obj: pod_of(obj).update(serviceAccountName="default"))
    assert codes(project.plan()["changes"]["Deployment/web"]) == {"restart"}
    project.sync()
    assert pod_of(cluster.get(obj))["serviceAccountName"] == "default"
    project.plan("--fail-on=difference,lingering", status=0)


def test_an_account_that_another_replaces_is_no_longer_needed(cluster, namespace, project):
    obj = adopt_with_account(cluster, namespace, project, "kubectl-create")
    project.edit("Deployment/web", lambda obj: pod_of(obj).update(serviceAccountName="default"))
    project.remove("ServiceAccount/old")
    assert list(reviews(project)) == [({"Deployment/web": {"restart"}}, {})] * 2
    project.sync()
    assert pod_of(cluster.get(obj))["serviceAccount"] == "default"


@pytest.mark.parametrize(
    ("kind", "field", "strategy"),
    [("Deployment", "strategy", "Recreate"), ("StatefulSet", "updateStrategy", "OnDelete")],
)
def test_a_default_that_blocks_another_strategy_can_be_freed(cluster, namespace, synced, kind, field, strategy):
    obj, key = deployment(namespace=namespace) | {"kind": kind}, f"{kind}/web"
    synced.write(f"overlays/prod/adopted/{namespace}/web.yaml", obj)
    synced.run("render")
    synced.sync()
    synced.edit(key, lambda obj: obj["spec"].update({field: {"type": strategy}}))
    assert list(reviews(synced)) == [({key: {"invalid"}}, {})] * 2
    with pytest.raises(ApiRefusal, match="rollingUpdate"):
        cluster.apply(synced.output()[key], "probe", dry_run=True)

    cluster.settle()
    [risk] = synced.plan()["changes"][key]["risks"]
    subprocess.run(risk["command"], shell=True, env=cluster.env, check=True, capture_output=True)
    assert "invalid" not in codes(synced.plan()["changes"][key])
    synced.sync()
    assert cluster.get(obj)["spec"][field] == {"type": strategy}
