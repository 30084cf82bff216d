"""What Argo CD must find Synced, while `plan` sees no difference. A false alarm would fail the drift job for ever."""

import pytest

from gen import yaml
from tests.support import REPOSITORY, config_map, custom_kind, deployment, revisions, thing

pytestmark = pytest.mark.xdist_group("argocd")
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def check_synced(project):
    assert project.applier.out_of_sync() == {}
    project.plan("--fail-on=difference,lingering", status=0)


def test_defaults_of_built_in_kinds_that_argo_cd_does_not_know(cluster, namespace, under_argocd):
    limit = {"name": "CPU", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}
    requests = [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]
    every_default = deployment("sparse", namespace)
    every_default["spec"]["template"]["spec"] = yaml.load((REPOSITORY / "tests/fixtures/sparse.yaml").read_text(), "")[
        "pod"
    ]
    for obj in (
        deployment("db", namespace, volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": CLAIM}])
        | {"kind": "StatefulSet"},
        deployment("limited", namespace, container={"env": [limit]}),
        thing(
            "resource.k8s.io/v1",
            "ResourceClaimTemplate",
            "a",
            namespace,
            spec={"spec": {"devices": {"requests": requests}}},
        ),
        every_default,
    ):
        cluster.create(obj)
    history = revisions(cluster, namespace)
    under_argocd.run("adopt", "prod", "-n", namespace)
    assert "kind" not in under_argocd.adopted()["StatefulSet/db"]["spec"]["volumeClaimTemplates"][0]
    under_argocd.sync()
    check_synced(under_argocd)
    assert revisions(cluster, namespace) == history


@pytest.mark.parametrize("is_crd_in_git", [False, True])
def test_defaults_of_a_custom_kind_below_an_atomic_list(cluster, namespace, under_argocd, is_crd_in_git):
    def mapping(**properties):
        return {"type": "object", "properties": properties}

    name, number = {"type": "string"}, {"type": "integer", "default": 1}
    match = mapping(path=mapping(type=name | {"default": "Prefix"}, value=name | {"default": "/"}) | {"default": {}})
    rule = mapping(
        matches={"type": "array", "items": match, "default": [{}]},
        backendRefs={"type": "array", "items": mapping(name=name, weight=number)},
    )
    spec = mapping(size=number, rules={"type": "array", "items": rule})
    crd = custom_kind(f"{namespace}.example.com", "Route", spec=spec)
    cluster.await_established(cluster.create(crd, "lab"))
    route = thing(
        f"{namespace}.example.com/v1", "Route", "a", namespace, spec={"rules": [{"backendRefs": [{"name": "a"}]}]}
    )
    before = cluster.create(route)
    if is_crd_in_git:
        under_argocd.write(f"overlays/prod/adopted/{namespace}/crd.yaml", crd)
    under_argocd.run("adopt", "prod", "-n", namespace)
    assert under_argocd.adopted()["Route/a"]["spec"] == route["spec"]
    assert under_argocd.output()["Route/a"]["spec"] == {"rules": before["spec"]["rules"]}
    under_argocd.run("render", "--check")
    under_argocd.sync()
    check_synced(under_argocd)


def test_dozens_of_apps_all_finish_their_first_sync(cluster, namespace, under_argocd):
    for number in range(30):
        under_argocd.write(f"overlays/prod/adopted/{namespace}-{number}/a.yaml", config_map(f"c{number}", namespace))
    under_argocd.run("render")
    under_argocd.run("commit")
    cluster.kubectl("apply", "-k", under_argocd.root / "manifests/prod/sync")
    # Nothing asks for a refresh here, since that would mend a stale status.
    under_argocd.applier.await_all_synced(31)


def test_ignored_fields_are_read_as_argo_cd_reads_them(cluster, namespace, under_argocd):
    rules = [
        {"kind": "ConfigMap", "name": "settings", "jsonPointers": ["/data/a"]},
        {"kind": "ConfigMap", "name": "settings", "namespace": namespace, "jsonPointers": ["/metadata/labels/a.b~1c"]},
        {"group": "*", "kind": "*", "jqPathExpressions": [".data.b"]},
        {"kind": "ConfigMap", "name": "other", "jsonPointers": ["/data/c"]},
    ]
    shipped = (REPOSITORY / "templates/_sync/argocd-app.yaml.j2").read_text()
    under_argocd.write("templates/_sync/argocd-app.yaml.j2", f"{shipped}  ignoreDifferences: {{{{ {rules} }}}}\n")
    obj = cluster.create(config_map(namespace=namespace, metadata={"labels": {"a.b/c": "1"}}, a="1", b="1", c="1"))
    under_argocd.run("adopt", "prod", "-n", namespace)
    under_argocd.sync()

    def change_all(obj):
        obj["data"] = dict.fromkeys("abc", "2")
        obj["metadata"]["labels"]["a.b/c"] = "2"

    under_argocd.edit("ConfigMap/settings", change_all)
    assert under_argocd.plan()["changes"]["ConfigMap/settings"]["fields"] == [
        {"path": "data.c", "before": "1", "after": "2"}
    ]
    under_argocd.sync()
    after = cluster.get(obj)
    assert (after["data"], after["metadata"]["labels"]["a.b/c"]) == ({"a": "1", "b": "1", "c": "2"}, "1")
    check_synced(under_argocd)
