"""Which objects go to git, judged on a real server's field managers."""

import pytest

from lab.processes import wait_for
from tests.support import config_map, deployment, thing


@pytest.fixture
def adopt(project, namespace):
    def run(*args):
        report = project.run("adopt", "prod", "-n", namespace, *args).stdout
        return set(project.adopted()) - {f"Namespace/{namespace}"}, report

    return run


@pytest.fixture
def why(project, namespace):
    return lambda name: project.run("explain", "prod", name, "-n", namespace).stdout


def test_peoples_work_is_taken_and_the_clusters_is_left(cluster, namespace, install, adopt, why):
    cluster.create(deployment(namespace=namespace))
    install("""---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: db}, subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]}
""")
    cluster.kubectl("-n", namespace, "create", "serviceaccount", "bare")
    wait_for(lambda: cluster.get(thing("v1", "Endpoints", "web", namespace)), "Endpoints")

    assert adopt()[0] == {"Deployment/web", "Service/web", "Service/db", "Endpoints/db", "ServiceAccount/bare"}
    for name in ("ep/web", "cm/kube-root-ca.crt", "sa/default"):
        assert "(cluster-made)" in why(name)
    assert "owned by another object: Deployment web" in why("rs/web-*")


def test_a_default_account_with_pull_secrets_is_peoples_work(cluster, namespace, adopt):
    wait_for(lambda: cluster.get(thing("v1", "ServiceAccount", "default", namespace)), "the account")
    cluster.kubectl("-n", namespace, "patch", "sa", "default", "-p", '{"imagePullSecrets": [{"name": "registry"}]}')
    taken, report = adopt()
    assert taken == {"ServiceAccount/default"}
    assert f"{namespace}/registry: needed by ServiceAccount default" in report


def test_an_unknown_managers_objects_are_reported_and_can_be_opted_in(cluster, namespace, project, adopt):
    cluster.create(config_map(namespace=namespace), "cloud-addon")
    cluster.kubectl("-n", namespace, "label", "cm", "settings", "seen=yes")
    taken, report = adopt()
    assert not taken
    assert f"cloud-addon (1): ConfigMap {namespace}/settings" in report
    project.configure(adopt={"include": [{"manager": "cloud-*"}]})
    assert adopt()[0] == {"ConfigMap/settings"}


@pytest.mark.parametrize(
    ("marks", "tracker"),
    [
        ({"annotations": {"argocd.argoproj.io/tracking-id": "old:/ConfigMap:NS/settings"}}, "Application/old"),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "old"}}, "Kustomization/old"),
        ({"labels": {"helm.toolkit.fluxcd.io/name": "old"}}, "HelmRelease/old"),
    ],
)
def test_another_applications_object_is_skipped_unless_asked(cluster, namespace, project, adopt, marks, tracker):
    cluster.create(config_map(namespace=namespace, metadata=marks))
    project.configure(adopt={"include": [{"namespace": namespace}]})
    assert f"{tracker} (1)" in adopt()[1]
    project.configure(adopt={"include": [{"managedBy": tracker}]})
    adopt()
    assert project.adopted()["ConfigMap/settings"] == config_map(namespace=namespace)


def test_a_finished_job_is_left_and_a_waiting_one_is_taken(cluster, namespace, project, adopt, why):
    template = {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a:1"}]}}
    cluster.create(thing("batch/v1", "Job", "done", namespace, spec={"completions": 0, "template": template}))
    waiting = thing("batch/v1", "Job", "waiting", namespace, spec={"suspend": True, "template": template})
    cluster.create(waiting)
    cluster.kubectl("-n", namespace, "wait", "job/done", "--for=condition=Complete")
    assert adopt()[0] == {"Job/waiting"}
    assert project.adopted()["Job/waiting"] == waiting
    assert "would run again" in why("job/done")


def test_a_child_that_is_included_by_name_is_taken_whole(cluster, namespace, project, adopt):
    cluster.create(deployment(namespace=namespace))
    cluster.settle()
    project.configure(adopt={"include": [{"kind": "ReplicaSet", "name": "web-*"}]})
    [key] = adopt()[0] - {"Deployment/web"}
    assert project.adopted()[key]["spec"]["template"]["spec"]["containers"]


def test_a_credential_holds_its_object_back_until_allowed(cluster, namespace, project, adopt, why):
    cluster.create(deployment(namespace=namespace, container={"env": [{"name": "DB_PASSWORD", "value": "hunter2"}]}))
    taken, report = adopt()
    assert not taken
    assert "env[name=DB_PASSWORD].value" in report
    assert "hunter2" not in report + why("deploy/web") + str(project.files())
    project.configure(adopt={"allowCredentials": [{"kind": "Deployment", "name": "web"}]})
    assert adopt()[0] == {"Deployment/web"}


def test_what_server_side_apply_would_refuse_is_held_back(cluster, namespace, adopt):
    cluster.create(deployment(namespace=namespace, container={"env": [{"name": "A"}, {"name": "A", "value": "1"}]}))
    taken, report = adopt()
    assert not taken
    assert "occurs twice" in report


def test_cluster_scoped_objects_follow_the_namespace_that_they_serve(cluster, namespace, project, adopt):
    name = f"system:{namespace}"
    cluster.kubectl("create", "clusterrole", name, "--verb=get", "--resource=nodes")
    cluster.kubectl("create", "clusterrolebinding", name, f"--clusterrole={name}", f"--serviceaccount={namespace}:a")
    cluster.kubectl("create", "clusterrole", f"{name}:unbound", "--verb=get", "--resource=nodes")
    assert adopt()[0] == {f"ClusterRole/{name}", f"ClusterRoleBinding/{name}"}
    assert [app.name for app in project.apps()] == [namespace]


def test_the_overlay_and_a_selector_narrow_and_regroup(cluster, namespace, project, adopt, why):
    for name, tier in {"a": "web", "b": "web", "scratch-1": "web", "c": "db"}.items():
        cluster.create(config_map(name, namespace, {"labels": {"tier": tier}}))
    project.configure(adopt={"exclude": [{"name": "scratch-*"}], "groups": [{"name": "b", "app": "other"}]})
    assert adopt("-l", "tier=web")[0] == {"ConfigMap/a", "ConfigMap/b"}
    assert set(project.objects("manifests/prod/apps/other")) == {"ConfigMap/b"}
    assert "(excluded)" in why("cm/scratch-1")
    assert "not adopted yet" in why("cm/c")


def test_only_the_cluster_scoped_objects_of_the_namespace_are_offered_for_taking_over(offline):
    def binding(namespace):
        applied = {"manager": "argocd-controller", "operation": "Apply", "fieldsV1": {"f:subjects": {}}}
        fields = {
            "subjects": [{"kind": "ServiceAccount", "name": "web", "namespace": namespace}],
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"},
        }
        metadata = {"managedFields": [applied]}
        return thing("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", namespace, None, metadata, **fields)

    objects = (thing("v1", "Namespace", "shop", None), binding("shop"), binding("blog"))
    report = offline.adopt_dump(*objects, args=["-n", "shop"]).stdout
    assert "  Application/? (1, whose marks give no name): ClusterRoleBinding shop\n" in report
    assert "ClusterRoleBinding blog" in offline.adopt_dump(*objects, args=["-A"]).stdout
