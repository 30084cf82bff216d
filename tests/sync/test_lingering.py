"""Fields that another manager holds: what `plan` and `diff` say of them, and the command that frees them."""

import json
import subprocess

import pytest

from lab.processes import wait_for
from tests.oracle import changes
from tests.support import codes, config_map, container_of, content, deployment, thing

ENV = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]
TUNED = {"env": ENV, "args": ["-v"], "livenessProbe": {"httpGet": {"port": 80}}}


def run_command(cluster, command, obj):
    """Runs a printed command, which must change nothing but who holds the object's fields."""
    cluster.settle()
    before = cluster.get(obj)
    subprocess.run(command, shell=True, env=cluster.env, check=True, capture_output=True)
    assert not changes(content(before), content(cluster.get(obj)))


def install_as_helm(cluster, obj, version):
    return cluster.create(obj, "helm") if version == 3 else cluster.apply(obj, "helm")


def drop_fields(obj):
    container = container_of(obj)
    del container["env"][1], container["args"], container["livenessProbe"], obj["metadata"]["labels"]["a/b"]


@pytest.mark.parametrize(("helm", "has_synced"), [(3, True), (4, False)])
def test_a_lingering_field_goes_after_its_command(cluster, namespace, synced, helm, has_synced):
    obj = deployment(namespace=namespace, container=TUNED, metadata={"labels": {"a/b": "c", "stays": "yes"}})
    install_as_helm(cluster, obj, helm)
    synced.run("adopt", "prod", "-n", namespace)
    if has_synced:
        synced.sync()
    cluster.settle()
    synced.edit("Deployment/web", drop_fields)
    note = synced.notes(namespace)["Deployment/web"]
    assert note["code"] == "lingering"
    run_command(cluster, note["command"], obj)

    assert codes(synced.plan()["changes"]["Deployment/web"]) == {"restart", "field-removed"}
    synced.sync()
    after = cluster.get(obj)
    assert container_of(after)["env"] == ENV[:1]
    assert not {"args", "livenessProbe"} & container_of(after).keys()
    assert {"a/b", "stays"} & after["metadata"]["labels"].keys() == {"stays"}
    synced.plan("--fail-on=difference,lingering", status=0)


def move_port(obj):
    obj["spec"]["ports"][0].update(port=8080, targetPort=80)


def change_handler(obj):
    container_of(obj)["livenessProbe"] = {"tcpSocket": {"port": 80}}


def test_a_refusal_that_helms_field_causes_ends_after_its_command(cluster, namespace, synced):
    service = thing("v1", "Service", "web", namespace, spec={"ports": [{"name": "http", "port": 80}]})
    objects = {"Service/web": service, "Deployment/web": deployment(namespace=namespace, container=TUNED)}
    for obj in objects.values():
        install_as_helm(cluster, obj, 3)
    synced.run("adopt", "prod", "-n", namespace)
    synced.sync()
    synced.edit("Service/web", move_port)
    synced.edit("Deployment/web", change_handler)
    asked, unasked = (synced.plan(*flags)["changes"] for flags in (["--ask-server"], []))
    assert 'Duplicate value: "http"' in str(asked["Service/web"]["risks"])
    for key, obj in objects.items():
        [command] = {risk["command"] for risk in unasked[key]["risks"] if risk["code"] == "invalid"}
        assert command in [risk.get("command") for risk in asked[key]["risks"]]
        for form in ("text", "markdown"):
            assert command in synced.run("plan", "prod", "--format", form, status=1).stdout
        run_command(cluster, command, obj)
    synced.plan("--ask-server", "--fail-on=invalid,lingering", status=0)
    synced.sync()
    assert [port["port"] for port in cluster.get(service)["spec"]["ports"]] == [8080]
    assert "httpGet" not in container_of(cluster.get(objects["Deployment/web"]))["livenessProbe"]


def test_a_refusal_in_the_dry_run_before_fluxs_takeover_ends_after_its_command(cluster, namespace, project):
    obj = cluster.create(deployment(namespace=namespace))
    project.run("adopt", "prod", "-n", namespace)
    project.edit("Deployment/web", lambda obj: obj["spec"].update(strategy={"type": "Recreate"}))
    cluster.settle()
    [risk] = [risk for risk in project.plan()["changes"]["Deployment/web"]["risks"] if risk["code"] == "invalid"]
    assert project.sync(may_fail=True)
    run_command(cluster, risk["command"], obj)
    assert codes(project.plan()["changes"]["Deployment/web"]) <= {"field-removed"}
    project.sync()
    assert cluster.get(obj)["spec"]["strategy"] == {"type": "Recreate"}


@pytest.mark.xdist_group("argocd")
def test_a_field_of_an_object_without_managers_can_be_freed(cluster, namespace, under_argocd):
    account = wait_for(lambda: cluster.get(thing("v1", "ServiceAccount", "default", namespace)), "the account")
    cluster.kubectl("-n", namespace, "patch", "sa", "default", "-p", '{"imagePullSecrets": [{"name": "registry"}]}')
    under_argocd.run("adopt", "prod", "-n", namespace)
    under_argocd.edit("ServiceAccount/default", lambda obj: obj.pop("imagePullSecrets"))
    run_command(cluster, under_argocd.notes(namespace)["ServiceAccount/default"]["command"], account)
    assert codes(under_argocd.plan()["changes"]["ServiceAccount/default"]) == {"field-removed"}
    under_argocd.sync()
    assert "imagePullSecrets" not in cluster.get(account)


@pytest.mark.parametrize("manager", ["helm", "kubectl-create"])
def test_diff_promises_only_the_removals_that_will_happen(cluster, namespace, project, manager):
    def edit(obj):
        container_of(obj)["env"].pop()
        obj["spec"]["template"]["spec"]["nodeSelector"].pop("b")  # replaced whole, so this one does go

    obj = deployment(namespace=namespace, container={"env": ENV})
    obj["spec"]["template"]["spec"]["nodeSelector"] = {"a": "1", "b": "2"}
    cluster.create(obj, manager)
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.edit("Deployment/web", edit)
    found = json.loads(project.run("diff", "--format=json").stdout)
    project.sync()

    pod = cluster.get(obj)["spec"]["template"]["spec"]
    assert pod["nodeSelector"] == {"a": "1"}
    has_lingered = pod["containers"][0]["env"] == ENV
    assert has_lingered == (manager == "helm")
    removed = [field["path"].rpartition(".")[2] for field in found["changes"][0]["fields"]]
    assert sorted(removed) == (["b"] if has_lingered else ["b", "env[name=B]"])
    assert ["env[name=B], held by helm" in note["message"] for note in found["notes"]] == [True] * has_lingered


@pytest.mark.parametrize("has_observed", [False, True])
def test_diff_knows_that_a_field_which_git_has_changed_is_the_appliers(cluster, namespace, project, has_observed):
    obj = cluster.create(deployment(namespace=namespace, container={"args": ["x"], "command": ["run"]}), "helm")
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.edit("Deployment/web", lambda obj: container_of(obj).update(args=["y"]))
    project.sync()
    if has_observed:
        project.run("observe", "prod")
    project.edit("Deployment/web", lambda obj: [container_of(obj).pop(key) for key in ("args", "command")])
    found = json.loads(project.run("diff", "--format=json").stdout)
    assert [field["path"].rpartition(".")[2] for field in found["changes"][0]["fields"]] == ["args"]
    assert codes(found["changes"][0]) == {"restart", "field-removed"}
    project.sync()
    assert container_of(cluster.get(obj)).keys() & {"args", "command"} == {"command"}


def test_one_command_ends_all_the_refusals_of_an_object(cluster, namespace, project):
    obj = install_as_helm(cluster, deployment(namespace=namespace, container=TUNED), 3)
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.edit("Deployment/web", change_handler)
    project.edit("Deployment/web", lambda obj: obj["spec"].update(strategy={"type": "Recreate"}))
    cluster.settle()
    plan = project.plan()
    commands = [
        each["command"] for each in (*plan["changes"]["Deployment/web"]["risks"], *plan["notes"]) if "command" in each
    ]
    assert len(commands) == 2
    [command] = set(commands)
    assert project.run("plan", "prod", status=1).stdout.count(command) == 1
    run_command(cluster, command, obj)
    project.sync()


def test_diff_knows_that_a_lingering_reference_still_needs_its_target(cluster, namespace, project):
    source = {"configMapKeyRef": {"name": "settings", "key": "mode"}}
    obj = deployment(namespace=namespace, container={"env": [{"name": "A", "valueFrom": source}]})
    for each in (obj, config_map(namespace=namespace)):
        install_as_helm(cluster, each, 3)
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.edit("Deployment/web", lambda obj: container_of(obj).pop("env"))
    project.remove("ConfigMap/settings")
    assert "still needed by Deployment" in project.run("diff", "--fail-on=dangling", status=1).stdout
    markdown = project.run("diff", "--format=markdown").stdout
    assert "env[name=A]`, held by helm at the last `observe`. `gitops-gen plan prod` prints" in markdown
    project.sync()
    assert container_of(cluster.get(obj))["env"] == container_of(obj)["env"]


def test_the_saved_managers_follow_the_cluster_and_survive_a_partial_read(cluster, namespace, project):
    obj = cluster.create(deployment(namespace=namespace, container={"env": ENV}), "helm")
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.edit("Deployment/web", lambda obj: container_of(obj)["env"].pop())
    project.run("adopt", "prod", "-n", "default")
    project.run("diff", "--fail-on=field-removed,restart", status=0)
    project.run("diff", "--fail-on=lingering", status=1)
    cluster.settle()
    run_command(cluster, project.notes(namespace)["Deployment/web"]["command"], obj)
    project.run("observe", "prod")
    project.run("diff", "--fail-on=field-removed", status=1)
    project.run("diff", "--fail-on=lingering", status=0)

    path = f"overlays/prod/state/held/namespace-{namespace}.jsonl"
    project.write(path, "<<<<<<< HEAD\n")
    assert f"{path}:1" in project.refuses("diff")
    project.run("observe", "prod")
    project.run("diff")


def test_the_first_sync_changes_nothing_that_is_saved_of_helms_fields(cluster, namespace, synced):
    env = [*ENV, {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]
    install_as_helm(cluster, deployment(namespace=namespace, container=TUNED | {"env": env}), 3)
    synced.run("adopt", "prod", "-n", namespace)
    synced.sync()
    files = synced.files()
    synced.run("adopt", "prod", "-n", namespace)
    assert synced.files() == files


def test_a_refusal_that_no_freeing_ends_has_no_command(cluster, namespace, project):
    pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1", "args": ["-v"]}]}
    install_as_helm(cluster, thing("batch/v1", "Job", "a", namespace, spec={"template": {"spec": pod}}), 4)
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.edit("Job/a", lambda obj: container_of(obj).update(image="app:2"))
    [risk] = project.plan()["changes"]["Job/a"]["risks"]
    assert (risk["code"], risk.get("command")) == ("immutable", None)


def test_a_binding_that_the_cluster_made_does_not_linger(cluster, namespace, project):
    common = {"accessModes": ["ReadWriteOnce"], "storageClassName": namespace}
    volume = common | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}}
    claim = common | {"resources": {"requests": {"storage": "1Gi"}}}
    project.write(
        f"overlays/prod/adopted/{namespace}/volume.yaml", thing("v1", "PersistentVolume", namespace, None, spec=volume)
    )
    project.write(
        f"overlays/prod/adopted/{namespace}/claim.yaml",
        thing("v1", "PersistentVolumeClaim", "a", namespace, spec=claim),
    )
    project.run("render")
    project.sync()
    cluster.kubectl("wait", "-n", namespace, "pvc/a", "--for=jsonpath={.status.phase}=Bound", "--timeout=60s")
    project.plan("--fail-on=difference,lingering", status=0)


def test_an_empty_field_in_git_lingers_only_if_somebody_else_holds_it(cluster, namespace, project):
    install_as_helm(cluster, deployment(namespace=namespace, container={"env": ENV}), 3)
    project.run("adopt", "prod", "-n", namespace)
    spec = {"type": "NodePort", "clusterIP": "", "ports": [{"port": 80, "nodePort": None}]}
    project.write(f"overlays/prod/adopted/{namespace}/new.yaml", thing("v1", "Service", "new", namespace, spec=spec))
    project.edit("Deployment/web", lambda obj: container_of(obj).update(env=[]))
    project.sync()
    assert container_of(cluster.get(deployment(namespace=namespace)))["env"] == ENV
    assert {key: note["code"] for key, note in project.notes(namespace).items()} == {"Deployment/web": "lingering"}
