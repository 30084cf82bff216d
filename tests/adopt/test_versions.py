"""A custom object is adopted, planned and refreshed in the version that people wrote."""

import json

import pytest

from tests.adopt.writing import patch_as
from tests.support import custom_kind, thing


def version(name, *fields, storage=False):
    spec = {"type": "object", "properties": {field: {"type": "string"} for field in fields}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {"name": name, "served": True, "storage": storage, "schema": schema}


@pytest.fixture
def widget(cluster, namespace):
    """Builds an object of a kind whose storage version has `spec.backup`, and whose preferred version lacks it."""
    group = f"{namespace}.example.com"
    crd = custom_kind(group)
    crd["spec"]["versions"] = [version("v1alpha1", "size", "backup", storage=True), version("v1", "size")]
    cluster.await_established(cluster.create(crd))
    return lambda name, in_version, **spec: thing(f"{group}/{in_version}", "Widget", name, namespace, spec=spec)


def test_each_object_keeps_its_own_version(cluster, namespace, synced, widget):
    old, new = widget("old", "v1alpha1", size="s", backup="daily"), widget("new", "v1", size="m")
    for obj in (old, new):
        cluster.create(obj)
    unsigned = cluster.create(widget("unsigned", "v1alpha1", backup="weekly"))
    patch_as(cluster, "test", unsigned, {"metadata": {"managedFields": [{}]}}, "merge")
    assert "no restarts, no removals" in synced.run("adopt", "prod", "-n", namespace).stdout
    assert [synced.adopted()[f"Widget/{name}"] for name in ("old", "new")] == [old, new]
    assert synced.adopted()["Widget/unsigned"] == widget("unsigned", "v1alpha1", backup="weekly")

    synced.sync()
    assert cluster.get(old)["spec"] == old["spec"]
    synced.run("observe", "prod")
    synced.run("plan", "prod", "--fail-on", "difference,lingering")
    patch_as(cluster, "kubectl-patch", old, {"spec": {"backup": "hourly"}}, "merge")
    assert [field["path"] for field in synced.plan()["changes"]["Widget/old"]["fields"]] == ["spec.backup"]
    synced.run("adopt", "prod", "--refresh")
    assert synced.adopted()["Widget/old"] == widget("old", "v1alpha1", size="s", backup="hourly")
    assert synced.adopted()["Widget/new"] == new


def test_a_dump_in_another_version_is_neither_adopted_nor_compared(cluster, namespace, offline, widget):
    old = widget("old", "v1alpha1", size="s", backup="daily")
    as_written = cluster.create(old)
    preferred = json.loads(
        cluster.kubectl(
            "get", f"widgets.{namespace}.example.com/old", "-n", namespace, "-ojson", "--show-managed-fields"
        )
    )
    assert "backup" not in preferred["spec"]
    assert "written in v1alpha1, and read in v1" in offline.adopt_dump(preferred).stdout
    assert not offline.adopted()

    offline.adopt_dump(as_written)
    assert "was not compared with git" in offline.adopt_dump(preferred, args=["--refresh"]).stderr
    assert offline.adopted() == {"Widget/old": old}
    result = offline.run("plan", "prod", "--from", offline.dump(preferred), "--complete", status=2)
    assert "and git in v1alpha1" in result.output
    assert "spec.backup" not in result.output


def test_a_dump_will_do_where_its_crd_shows_that_the_versions_are_alike(offline):
    crd = custom_kind("example.com")
    crd["spec"]["versions"] = [version("v1beta1", "size", storage=True), version("v1", "size")]
    old = thing("example.com/v1beta1", "Widget", "a", spec={"size": "s"})
    marks = {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(old)}}
    offline.adopt_dump(crd, thing("example.com/v1", "Widget", "a", metadata=marks, spec={"size": "s"}))
    assert offline.adopted()["Widget/a"]["spec"] == {"size": "s"}
    plan = offline.plan("--from", offline.dump(crd, old | {"spec": {"size": "l"}}), status=1)
    assert [field["path"] for field in plan["changes"]["Widget/a"]["fields"]] == ["spec.size"]
