"""The rendered objects, in the hands of real Argo CD and of Flux's replayed steps."""

import subprocess

import pytest

from gen import yaml
from gen.kube.objects import Ref
from lab import shop
from lab.processes import wait_for
from tests.oracle import changes
from tests.support import codes, config_map, content, custom_kind, deployment, revisions, thing


def autoscaler(namespace, target="web"):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": target}, "maxReplicas": 9}
    return thing("autoscaling/v2", "HorizontalPodAutoscaler", target, namespace, spec=spec)


def replicas(cluster, namespace):
    return cluster.get(deployment(namespace=namespace))["spec"]["replicas"]


def scale(cluster, namespace, count):
    path = f"{cluster.path_of(deployment(namespace=namespace))}/scale?fieldManager=kube-controller-manager"
    cluster.request("PATCH", path, {"spec": {"replicas": count}}, "application/merge-patch+json")


def test_the_first_sync_of_an_adopted_installation_changes_nothing(cluster, synced):
    namespace = shop.install(cluster, "shop-flux" if synced.uses_flux else "shop-argo")
    synced.run("adopt", "prod", "-n", namespace)
    before, history = [cluster.get(obj) for obj in synced.output().values()], revisions(cluster, namespace)
    assert synced.plan(status=0)["bootstrap"] == "missing"
    synced.sync()
    for old in before:
        new = cluster.get(old)
        assert not changes(content(old), content(new))
        assert new["metadata"]["uid"] == old["metadata"]["uid"]
        assert new["metadata"]["labels"]["gitops-gen/app"] == namespace
    assert revisions(cluster, namespace) == history
    if not synced.uses_flux:
        assert {each["status"]["sync"]["status"] for each in synced.applier.applications().values()} == {"Synced"}
        assert synced.plan(status=0)["bootstrap"] == "done"
        assert "Adopted 0 objects" in synced.run("adopt", "prod", "-n", "argocd", "-l", "gitops-gen/sync").stdout


@pytest.mark.parametrize("author", ["kubectl-create", "keda"])
def test_an_autoscaled_workload_keeps_its_count(cluster, namespace, install, synced, author):
    install(yaml.dump(deployment(namespace=namespace, replicas=3)))
    cluster.create(autoscaler(namespace), author)
    synced.run("adopt", "prod", "-n", namespace)
    synced.sync()
    assert replicas(cluster, namespace) == 3
    scale(cluster, namespace, 5)
    assert not synced.plan(status=0)["changes"]
    assert "Taken from" not in synced.run("adopt", "prod", "--refresh").stdout
    synced.edit("Deployment/web", lambda obj: obj["spec"].update(minReadySeconds=5))
    synced.sync()
    assert replicas(cluster, namespace) == 5


def test_an_autoscaler_that_comes_after_flux_is_flagged_with_a_way_out(cluster, namespace, project):
    cluster.create(deployment(namespace=namespace, replicas=3))
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.write(f"overlays/prod/adopted/{namespace}/autoscaler.yaml", autoscaler(namespace))
    project.run("render")
    assert "may first reset it to 1" in project.run("diff", "--fail-on=field-removed", status=1).stdout
    [risk] = project.plan()["changes"]["Deployment/web"]["risks"]
    subprocess.run(risk["message"].partition("first run: ")[2], shell=True, env=cluster.env, check=True)
    assert "Deployment/web" not in project.plan()["changes"]
    project.sync()
    assert replicas(cluster, namespace) == 3


def test_injected_values_are_not_fought_over(cluster, namespace, synced):
    selector = {"clusterRoleSelectors": [{"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}]}
    role = thing("rbac.authorization.k8s.io/v1", "ClusterRole", namespace, None, aggregationRule=selector, rules=[])
    client = {"url": "https://127.0.0.1:1", "caBundle": "Cg=="}
    webhook = {
        "name": "a.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": client,
    }
    asks = {"annotations": {"cert-manager.io/inject-ca-from": "a/b"}}
    hooks = thing(
        "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", namespace, None, asks, webhooks=[webhook]
    )
    for obj in (role, hooks):
        synced.write(f"overlays/prod/adopted/{namespace}/{obj['kind']}.yaml", obj)
    synced.run("render")
    synced.sync()
    injection = [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "YQ=="}]
    cluster.request(
        "PATCH", f"{cluster.path_of(hooks)}?fieldManager=injector", injection, "application/json-patch+json"
    )
    before = [
        content(wait_for(lambda: cluster.get(role)["rules"] and cluster.get(role), "rules")),
        content(cluster.get(hooks)),
    ]
    synced.configure(labels={"round": "2"})
    synced.run("render")
    synced.plan(status=0)
    synced.sync()
    assert not changes(before, [content(cluster.get(obj)) for obj in (role, hooks)])


def test_pruning_is_off_until_asked_for_and_spares_data_until_that_is_lifted(cluster, namespace, synced):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    objects = {name: thing("v1", "PersistentVolumeClaim", name, namespace, spec=spec) for name in ("kept", "lifted")}
    objects |= {name: config_map(name, namespace) for name in ("early", "late", "stays")}
    for obj in objects.values():
        cluster.create(obj)
    synced.configure(applier={"unprotected": [{"name": "lifted"}]})
    synced.run("adopt", "prod", "-n", namespace)
    synced.sync()

    synced.remove("ConfigMap/early")
    note = synced.notes(namespace)["ConfigMap/early"]
    assert (note["code"], note["message"]) == ("left-behind", "pruning is off")
    synced.sync()
    subprocess.run(note["command"], shell=True, env=cluster.env, check=True)

    synced.configure(applier={"prune": True})
    for key in (
        "ConfigMap/late",
        "PersistentVolumeClaim/kept",
        "PersistentVolumeClaim/lifted",
        f"Namespace/{namespace}",
    ):
        synced.remove(key)
    planned = synced.plan(status=1)["changes"]
    assert {key: codes(each) for key, each in planned.items()} == {
        "ConfigMap/late": set(),
        "PersistentVolumeClaim/lifted": {"data-loss"},
    }
    assert set(synced.notes(namespace)) == {"PersistentVolumeClaim/kept", f"Namespace/{namespace}"}
    synced.sync()
    wait_for(lambda: {name for name, obj in objects.items() if cluster.get(obj)} == {"kept", "stays"}, "pruning", 20)


def test_apps_converge_when_one_holds_anothers_crd_and_namespace(cluster, namespace, synced):
    new, group = f"{namespace}-new", f"{namespace}.example.com"
    widget = thing(f"{group}/v1", "Widget", "a", new)
    synced.write(f"overlays/prod/adopted/{namespace}-a/widget.yaml", widget)
    synced.write(f"overlays/prod/adopted/{namespace}-b/crd.yaml", custom_kind(group))
    synced.write(f"overlays/prod/adopted/{namespace}-c/ns.yaml", thing("v1", "Namespace", new, None))
    synced.run("render")
    assert not any(map(codes, synced.plan(status=1)["changes"].values()))
    synced.sync(may_fail=not synced.uses_flux)
    wait_for(lambda: cluster.answers(f"/apis/{group}/v1/namespaces/{new}/widgets/a"), "the retry")


def test_flux_accepts_our_objects_and_builds_them_unchanged(cluster, namespace, project):
    exported = cluster.run("flux", "install", "--export", "--components=source-controller,kustomize-controller")
    for _, obj in yaml.load_all(exported, "flux install"):
        if obj["kind"] == "CustomResourceDefinition":
            cluster.await_established(cluster.apply(obj, "lab"))
    project.configure(
        applier={"namespace": namespace, "gitSecret": "git"}, secrets="sops", repo={"url": "git@example.com:a/b.git"}
    )
    project.adopt_dump(config_map(home="${HOME} $$ ${a[@]}"), deployment(), thing("v1", "Namespace", "shop", None))
    cluster.kubectl("apply", "--validate=strict", "-k", project.root / "manifests/prod/sync")
    assert project.plan()["bootstrap"] == "done"

    # Even a user's own template, which turns substitution on, must not reach adopted text.
    kustomization = project.objects("manifests/prod/sync")["Kustomization/prod-shop"]
    kustomization["spec"]["postBuild"] = {"substitute": {"HOME": "/elsewhere"}}
    project.write("kustomization-file.yaml", kustomization)
    flags = ("--path", project.apps()[0], "--kustomization-file", project.root / "kustomization-file.yaml", "--dry-run")
    built = [
        obj
        for _, obj in yaml.load_all(
            cluster.run("flux", "build", "kustomization", "prod-shop", "-n", namespace, *flags), "flux"
        )
    ]
    for obj in built:
        for key in ("name", "namespace"):
            del obj["metadata"]["labels"][f"kustomize.toolkit.fluxcd.io/{key}"]
    assert not changes(sorted(project.output().values(), key=Ref.of), sorted(built, key=Ref.of))
