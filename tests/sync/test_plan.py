import json

import pytest

from gen import yaml
from lab.processes import wait_for
from lab.proxy import proxy_for
from tests.helm.releases import retire
from tests.oracle import changes, check_prediction
from tests.support import REPOSITORY, codes, config_map, container_of, content, custom_kind, deployment, thing


@pytest.fixture
def adopt(cluster, namespace, project):
    def run(*objects):
        for obj in objects:
            cluster.create(obj)
        return project.run("adopt", "prod", "-n", namespace).stdout

    return run


def test_what_means_the_same_is_no_difference(namespace, project, adopt):
    adopt(deployment(namespace=namespace, container={"resources": {"limits": {"cpu": "1", "memory": "2Gi"}}}))

    def spell_out(obj):
        container_of(obj).update(resources={"limits": {"cpu": "1000m", "memory": "2048Mi"}}, args=[], tty=False)
        obj["spec"]["template"]["spec"].update(dnsPolicy="ClusterFirst", nodeSelector={}, volumes=None)

    project.edit("Deployment/web", spell_out)
    assert "No difference" in project.run("plan", "prod").stdout


def test_fail_on_picks_what_fails(namespace, project, adopt):
    adopt(deployment(namespace=namespace))
    project.edit("Deployment/web", lambda obj: container_of(obj).update(image="example.com/app:2"))
    assert "example.com/app:1 -> example.com/app:2" in project.run("plan", "prod", status=1).stdout
    project.run("plan", "prod", "--fail-on", "data-loss,immutable", status=0)
    project.run("plan", "prod", "--fail-on", "data-loss", "--fail-on", "restart", status=1)
    assert "is not one of" in project.refuses("plan", "prod", "--fail-on", "typo")


def test_a_placeholder_for_a_secret_erases_it_and_no_value_shows(cluster, namespace, install, project, adopt):
    install(yaml.dump(thing("v1", "Secret", "db", namespace, stringData={"password": "hunter2"})))
    adopt()
    project.write(f"overlays/prod/adopted/{namespace}/db.yaml", thing("v1", "Secret", "db", namespace))
    assert "data-loss" in codes(project.plan()["changes"]["Secret/db"])
    for form in ("text", "markdown", "json"):
        output = project.run("plan", "prod", "--format", form, status=1).stdout
        assert "data.password" in output
        assert "hunter2" not in output
        assert "aHVudGVyMg" not in output


def test_a_credential_that_was_set_by_hand_does_not_show(cluster, namespace, project, adopt):
    adopt(deployment(namespace=namespace))
    cluster.kubectl("-n", namespace, "set", "env", "deploy/web", "DB_PASSWORD=hunter2")
    output = project.run("plan", "prod", status=1).stdout
    assert "DB_PASSWORD" in output
    assert "hunter2" not in output


def test_a_removal_on_the_second_sync_is_predicted(cluster, namespace, project, adopt):
    account = wait_for(lambda: cluster.get(thing("v1", "ServiceAccount", "default", namespace)), "the account")
    cluster.kubectl("-n", namespace, "patch", "sa", "default", "-p", '{"imagePullSecrets": [{"name": "registry"}]}')
    adopt()
    project.edit("ServiceAccount/default", lambda obj: obj.pop("imagePullSecrets"))
    assert "second sync" in project.plan()["changes"]["ServiceAccount/default"]["risks"][0]["message"]
    project.sync()
    assert "imagePullSecrets" in cluster.get(account)
    assert codes(project.plan()["changes"]["ServiceAccount/default"]) == {"field-removed"}
    project.sync()
    assert "imagePullSecrets" not in cluster.get(account)


def test_a_change_that_the_dry_run_refuses_is_predicted(namespace, project, adopt):
    adopt(deployment(namespace=namespace))
    project.edit("Deployment/web", lambda obj: obj["spec"].update(strategy={"type": "Recreate"}))
    assert "invalid" in codes(project.plan()["changes"]["Deployment/web"])
    assert "rollingUpdate" in str(project.sync(may_fail=True))


SERVICE = {
    "type": "NodePort",
    "selector": {"a": "b", "c": "d"},
    "ports": [{"name": "a", "port": 1}, {"name": "b", "port": 2}],
}
LISTS = {
    "set": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"},
    "whole": {"type": "array", "items": {"type": "string"}},
    "size": {"type": "integer", "default": 1},
}


@pytest.mark.parametrize("manager", ["kubectl-create", "helm"])
@pytest.mark.parametrize(
    ("kind", "edit"),
    [
        ("Service", lambda spec: spec.pop("type")),
        ("Service", lambda spec: spec.update(type="LoadBalancer")),
        ("Service", lambda spec: spec["selector"].pop("c")),
        ("Service", lambda spec: spec["ports"].pop(0)),
        ("Service", lambda spec: spec["ports"].insert(1, {"name": "c", "port": 3})),
        ("Widget", lambda spec: spec.update(set=["b", "c"], whole=["b", "c"])),
        ("Widget", lambda spec: spec.pop("size")),
    ],
)
def test_the_prediction_is_what_the_server_then_holds(cluster, namespace, project, adopt, manager, kind, edit):
    obj = thing("v1", "Service", "a", namespace, spec=SERVICE)
    if kind == "Widget":
        cluster.await_established(
            cluster.apply(custom_kind("plan.example.com", spec={"type": "object", "properties": LISTS}), "lab")
        )
        obj = thing(
            "plan.example.com/v1", "Widget", "a", namespace, spec={"set": ["a", "b"], "whole": ["a", "b"], "size": 3}
        )
    before = cluster.create(obj, manager)
    adopt()
    project.edit(f"{kind}/a", lambda obj: edit(obj["spec"]))
    predicted = project.plan()["changes"].get(f"{kind}/a", {"fields": []})["fields"]
    project.sync()
    after = cluster.get(obj)
    for port in after["spec"].get("ports", []):
        if port["port"] == 3:  # which node port the server gives a new entry cannot be known
            del port["nodePort"]
    check_prediction(predicted, content(before), content(after))


def test_an_unserved_kind_and_anothers_object_are_risks(empty_cluster, new_project):
    # The shared cluster may have Flux's CRDs by now, and would then show that there is no Kustomization `old`.
    cluster, namespace, project = empty_cluster, "default", new_project(empty_cluster)
    theirs = cluster.create(config_map("theirs", namespace, {"labels": {"kustomize.toolkit.fluxcd.io/name": "old"}}))
    old_role = thing("rbac.authorization.k8s.io/v1beta1", "Role", "old", namespace)
    for obj in (config_map("theirs", namespace), old_role, thing("nowhere.example.com/v1", "Thing", "a", namespace)):
        project.write(f"overlays/prod/adopted/a/{obj['kind']}.yaml", obj)
    risks = {key: codes(change) for key, change in project.plan(status=1)["changes"].items()}
    assert risks == {"ConfigMap/theirs": {"owned-elsewhere"}, "Role/old": {"not-served"}, "Thing/a": {"not-served"}}
    assert not changes(theirs, cluster.get(theirs))


def test_a_kind_that_cannot_be_read_is_unknown_and_never_a_create(cluster, namespace, project, adopt):
    adopt(config_map(namespace=namespace))
    with proxy_for(cluster) as proxy:
        proxy.fail("/api/v1/configmaps", 403)
        project.plan("--kubeconfig", proxy.kubeconfig, status=0)  # rights in the namespace will do
        proxy.fail("/configmaps", 403)
        plan = project.plan("--kubeconfig", proxy.kubeconfig, status=2)
    assert not plan["changes"]
    assert [(each["name"], each["cause"]) for each in plan["unknown"]] == [("settings", "forbidden")]


def test_a_dump_proves_absence_only_when_it_is_called_complete(offline):
    offline.adopt_dump(config_map("a"), config_map("b"))
    dump = offline.dump(config_map("a"))
    assert offline.plan("--from", dump, status=2)["changes"] == {}
    assert offline.plan("--from", dump, "--complete", status=1)["changes"]["ConfigMap/b"]["action"] == "create"


def test_the_helm_handover_steps_keep_the_objects(cluster, namespace, project, adopt):
    cluster.run("helm", "install", "blog", REPOSITORY / "tests/fixtures/chart", "-n", namespace)
    report = adopt()
    assert "Never run `helm uninstall`" in report
    project.sync()
    assert "`gitops-gen helm retire prod`" in report
    retire(project, cluster)
    assert json.loads(cluster.run("helm", "list", "-n", namespace, "-o", "json")) == []
    assert "helm uninstall" not in adopt()
    project.plan(status=0)


def test_another_repositorys_objects_have_not_left_this_one(cluster, namespace, project, new_project, adopt):
    adopt(config_map(namespace=namespace))
    project.sync()
    assert new_project(cluster).notes(namespace) == {}
    for key in project.adopted():
        project.remove(key)
    assert "Careful: deleting a Namespace" in project.notes(namespace)[f"Namespace/{namespace}"]["message"]


def test_an_install_that_rests_on_an_outdated_lock_is_flagged(cluster, namespace, project):
    project.write("templates/web/web.yaml", deployment(namespace=None))
    project.write(
        "templates/web/app.yaml",
        {"components": {"web": {"kind": "Deployment", "name": "web", "match": {"name": namespace}}}},
    )
    project.configure(apps={namespace: {"template": "web"}})
    project.run("observe", "prod")
    assert codes(project.plan()["changes"]["Deployment/web"]) == set()
    cluster.create(deployment(namespace, namespace))
    assert codes(project.plan()["changes"]["Deployment/web"]) == {"stale-lock"}


@pytest.mark.parametrize(("version", "times"), [("v1.37.9-eks-1", 0), ("v1.38.0", 1), ("v1.100.1+k3s1", 1)])
def test_a_server_that_is_newer_than_the_model_is_said_to_be_once(cluster, namespace, project, adopt, version, times):
    adopt(config_map("a", namespace), config_map("b", namespace))
    with proxy_for(cluster) as proxy:
        proxy.answers["/version"] = {"gitVersion": version}
        for command in (["plan", "prod"], ["adopt", "prod", "-n", namespace]):
            assert project.run(*command, "--kubeconfig", proxy.kubeconfig).output.count("which is newer") == times
        assert ("newerServer" in project.plan("--kubeconfig", proxy.kubeconfig)) == bool(times)
