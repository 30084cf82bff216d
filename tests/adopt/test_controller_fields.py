"""A field that only a controller owns stays out of git, unless a rebuild needs it. The managers are a real server's."""

import pytest

from gen import yaml
from lab.processes import wait_for
from tests.adopt.writing import in_container, in_pod, patch_as
from tests.support import config_map, container_of, content, custom_kind, deployment, revisions, thing

PULL_SECRETS = "openshift.io/image-registry-pull-secrets_service-account-controller"
INJECT_CA = {"annotations": {"service.beta.openshift.io/inject-cabundle": "true"}}
CANARY = {"spec": {"selector": {"rollouts-pod-template-hash": "5d8f7"}}}
VERBS = {"apply": ["apply"], "create": ["create"], "server-side": ["apply", "--server-side"]}


def service(name, namespace):
    return thing("v1", "Service", name, namespace, spec={"selector": {"app": "web"}, "ports": [{"port": 80}]})


def without_selector(obj):
    return obj | {"spec": {"ports": obj["spec"]["ports"]}}


def section(report, heading):
    """The indented lines below a heading of the report."""
    lines = report.partition(heading)[2].splitlines()[1:]
    return "\n".join(lines[: next((n for n, line in enumerate(lines) if not line.startswith(" ")), 0)])


def test_what_controllers_added_stays_out_of_git_and_in_the_cluster(cluster, namespace, install, synced):
    expected = {}
    for name, verb in VERBS.items():
        web = deployment(name, namespace, container={"env": [{"name": "A", "value": "1"}, {"name": "Z", "value": "2"}]})
        front, trust = service(name, namespace), thing("v1", "ConfigMap", f"{name}-ca", namespace, INJECT_CA)
        settings = config_map(name, namespace)
        account = thing("v1", "ServiceAccount", name, namespace, {"labels": {"team": "shop"}})
        install("---\n".join(map(yaml.dump, (web, front, trust, settings, account))), *verb)

        sidecar = {"name": "proxy", "image": "proxy:1", "volumeMounts": [{"name": "certs", "mountPath": "/certs"}]}
        added = in_pod(containers=[sidecar], volumes=[{"name": "certs", "emptyDir": {}}], priorityClassName="high")
        patch_as(cluster, "injector", web, added | {"metadata": {"labels": {"meshed": "yes"}}})
        patch_as(cluster, "injector", web, in_container(resources={"limits": {"cpu": "1"}}))
        variable = {"op": "add", "path": "/spec/template/spec/containers/1/env/1", "value": {"name": "M", "value": "3"}}
        patch_as(cluster, "Reloader", web, [variable], "json")
        patch_as(cluster, "Reloader", web, {"spec": {"template": {"metadata": {"annotations": {"reloaded": "1"}}}}})
        patch_as(cluster, "rollouts-controller", front, CANARY)
        patch_as(cluster, "some-ca-operator", trust, {"data": {"service-ca.crt": "PEM", "other.crt": "PEM"}})
        patch_as(cluster, "operator", settings, {"data": {"generated": "1"}})
        generated = [{"name": f"{name}-dockercfg-x7k2p"}]
        cluster.apply(
            thing("v1", "ServiceAccount", name, namespace, secrets=generated, imagePullSecrets=generated), PULL_SECRETS
        )
        for obj in (web, without_selector(front), trust, settings, account):
            expected[f"{obj['kind']}/{obj['metadata']['name']}"] = obj
    before = {key: cluster.get(obj) for key, obj in expected.items()}
    replica_sets = revisions(cluster, namespace)

    report = synced.run("adopt", "prod", "-n", namespace).stdout
    assert {key: obj for key, obj in synced.adopted().items() if obj["kind"] != "Namespace"} == expected
    assert "no restarts, no removals" in report
    assert f"ConfigMap {namespace}/apply: data.generated (operator)" in section(report, "only a controller owns")
    assert f"Service {namespace}/create: spec.selector" in section(report, "taken over whole")
    assert "A rebuilt cluster lacks what people wrote" in report

    for _ in range(2):
        synced.sync()
    for key, live in before.items():
        assert content(cluster.get(live)) == content(live), key
    assert cluster.get(before["Deployment/apply"])["metadata"]["labels"]["meshed"] == "yes"
    assert revisions(cluster, namespace) == replica_sets
    synced.run("plan", "prod", "--fail-on", "difference,lingering")
    files = synced.files("overlays/prod/adopted")
    synced.run("adopt", "prod", "--refresh")
    assert synced.files("overlays/prod/adopted") == files

    synced.edit("Service/apply", lambda obj: obj["spec"].update(selector={"app": "web"}))
    assert list(synced.plan(status=1)["changes"]) == ["Service/apply"]


def test_what_a_program_took_over_stays_where_a_rebuild_needs_it(cluster, namespace, install, project):
    probe = {"httpGet": {"path": "/up", "port": 80}}
    container = {"args": ["old"], "env": [{"name": "A", "value": "1"}], "readinessProbe": probe}
    web = cluster.create(deployment(namespace=namespace, container=container, replicas=2))
    changed = {"image": "app:2", "args": ["new"], "env": [{"name": "A", "value": "2"}]}
    patch_as(cluster, "updater", web, in_container(**changed, readinessProbe={"httpGet": {"port": 81}}))
    patch_as(cluster, "updater", web, {"spec": {"replicas": 5}})
    install(yaml.dump(config_map("applied", namespace, a="1", b="1")))
    patch_as(cluster, "updater", config_map("applied", namespace), {"data": {"a": "2"}})
    patch_as(cluster, "updater", cluster.create(config_map("single", namespace, a="1")), {"data": {"a": "2"}})
    spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Gi"}}}
    claim = cluster.create(thing("v1", "PersistentVolumeClaim", "data", namespace, spec=spec))
    patch_as(cluster, "binder", claim, {"spec": {"volumeName": namespace}})

    report = project.run("adopt", "prod", "-n", namespace).stdout
    adopted = project.adopted()
    changed["readinessProbe"] = {"httpGet": {"path": "/up", "port": 81}}
    assert adopted["Deployment/web"] == deployment(namespace=namespace, container=changed, replicas=5)
    assert adopted["ConfigMap/applied"]["data"] == {"a": "2", "b": "1"}
    assert adopted["ConfigMap/single"]["data"] == {"a": "2"}
    assert adopted["PersistentVolumeClaim/data"]["spec"] == spec | {"volumeName": namespace}
    assert f"Deployment {namespace}/web: " in section(report, "kept in git because")


def test_a_sidecar_that_people_changed_stays_whole_with_its_volume(cluster, namespace, project):
    web = cluster.create(deployment(namespace=namespace))
    sidecar = {"name": "proxy", "image": "proxy:1", "volumeMounts": [{"name": "certs", "mountPath": "/certs"}]}
    volumes = [{"name": "certs", "emptyDir": {}}, {"name": "unused", "emptyDir": {}}]
    patch_as(cluster, "injector", web, in_pod(containers=[sidecar], volumes=volumes))
    patch_as(cluster, "injector", web, in_container(env=[{"name": "HOST", "value": "a"}, {"name": "X", "value": "b"}]))
    cluster.kubectl("-n", namespace, "set", "env", "deploy/web", "URL=http://$(HOST)")
    project.run("adopt", "prod", "-n", namespace)
    adopted = project.adopted()["Deployment/web"]
    proxy, app = adopted["spec"]["template"]["spec"]["containers"]
    assert proxy == sidecar | {"env": [{"name": "URL", "value": "http://$(HOST)"}]}
    assert [variable["name"] for variable in app["env"]] == ["HOST", "URL"]
    assert adopted["spec"]["template"]["spec"]["volumes"] == volumes[:1]
    cluster.apply(adopted | {"metadata": {"name": "rebuilt", "namespace": namespace}}, "test", dry_run=True)


@pytest.mark.parametrize("editor", ["kubectl-edit", "helm", "Mozilla"])
def test_an_object_that_a_program_made_and_people_changed_is_taken_whole(cluster, namespace, project, editor):
    web = deployment(namespace=namespace, container={"env": [{"name": "A", "value": "1"}]}, minReadySeconds=3)
    cluster.create(web, "velero-server")
    cluster.create(config_map("restored", namespace, a="1", b="1"), "velero-server")
    cluster.apply(config_map("applied", namespace, a="1", b="1"), "pipeline")
    patch_as(cluster, editor, web, in_container(image="app:2"))
    for name in ("restored", "applied"):
        patch_as(cluster, editor, config_map(name, namespace), {"data": {"b": "2"}})
    project.run("adopt", "prod", "-n", namespace)
    container_of(web)["image"] = "app:2"
    assert project.adopted()["Deployment/web"] == web
    assert [project.adopted()[f"ConfigMap/{name}"]["data"] for name in ("restored", "applied")] == [
        {"a": "1", "b": "2"}
    ] * 2


def test_a_custom_object_keeps_what_its_schema_needs(cluster, namespace, project):
    text = {"type": "string"}
    fields = dict.fromkeys(("size", "tier", "zone", "mine", "endpoint"), text) | {
        "peers": {"type": "array", "items": text}
    }
    rules = [{"rule": "has(self.tier)"}]
    schema = {"type": "object", "properties": fields, "required": ["size"], "x-kubernetes-validations": rules}
    crd = cluster.create(custom_kind(f"{namespace}.example.com", spec=schema))
    cluster.await_established(crd)
    spec = {"size": "s", "tier": "a", "mine": "yes"}
    widget = cluster.create(thing(f"{namespace}.example.com/v1", "Widget", "a", namespace, spec=spec))
    patch_as(
        cluster, "operator", widget, {"spec": {"size": "l", "tier": "b", "endpoint": "x", "peers": ["p"]}}, "merge"
    )
    project.run("adopt", "prod", "-n", namespace)
    assert project.adopted()["Widget/a"]["spec"] == {"size": "l", "tier": "b", "mine": "yes"}


def test_a_manager_that_is_included_is_no_controller(cluster, namespace, project):
    patch_as(cluster, "my-script", cluster.create(config_map(namespace=namespace)), {"data": {"extra": "1"}})
    project.configure(adopt={"include": [{"manager": "my-*"}]})
    project.run("adopt", "prod", "-n", namespace)
    assert project.adopted()["ConfigMap/settings"]["data"] == {"mode": "fast", "extra": "1"}


def test_a_generated_pull_secret_does_not_make_an_account_anybodys(cluster, namespace, project):
    wait_for(lambda: cluster.get(thing("v1", "ServiceAccount", "default", namespace)), "the account")
    cluster.kubectl("-n", namespace, "create", "serviceaccount", "bare")
    cluster.create(thing("v1", "ServiceAccount", "pulls", namespace, imagePullSecrets=[{"name": "registry"}]))
    for name, own in {"default": [], "bare": [], "pulls": [{"name": "registry"}]}.items():
        generated = {"name": f"{name}-dockercfg-x7k2p"}
        marks = {"annotations": {"openshift.io/internal-registry-pull-secret-ref": generated["name"]}}
        account = thing("v1", "ServiceAccount", name, namespace, marks, secrets=[generated])
        cluster.apply(account | {"imagePullSecrets": [*own, generated]}, PULL_SECRETS)
    report = project.run("adopt", "prod", "-n", namespace).stdout
    accounts = [obj for obj in project.adopted().values() if obj["kind"] == "ServiceAccount"]
    assert accounts == [thing("v1", "ServiceAccount", name, namespace) for name in ("bare", "pulls")]
    lost = section(report, "taken over whole")
    assert f"{namespace}/pulls: imagePullSecrets" in lost
    assert "bare" not in lost


def test_well_known_injections_are_left_out_of_a_dump_without_managers(offline):
    front = service("web", "shop")
    front["spec"]["selector"] |= CANARY["spec"]["selector"]
    trust = config_map("ca", metadata=INJECT_CA, **{"service-ca.crt": "PEM", "mine": "1"})
    pasted = config_map("pasted", **{"service-ca.crt": "PEM"})
    offline.adopt_dump(front, trust, pasted)
    assert offline.adopted() == {
        "Service/web": without_selector(front),
        "ConfigMap/ca": config_map("ca", metadata=INJECT_CA, mine="1"),
        "ConfigMap/pasted": pasted,
    }


def test_a_refresh_takes_no_controllers_field_and_removes_none_from_a_file(cluster, namespace, project):
    front, settings = cluster.create(service("web", namespace)), cluster.create(config_map(namespace=namespace))
    patch_as(cluster, "operator", settings, {"data": {"frozen": "1"}})
    project.configure(adopt={"include": [{"manager": "operator"}]})  # so that the file has it, as files once did
    project.run("adopt", "prod", "-n", namespace)
    project.configure(adopt={})
    patch_as(cluster, "rollouts-controller", front, CANARY)
    patch_as(cluster, "operator", settings, {"data": {"new": "1"}})
    patch_as(cluster, "kubectl-patch", settings, {"data": {"mode": "slow"}})

    result = project.run("adopt", "prod", "--refresh", status=1)
    assert project.adopted()["ConfigMap/settings"]["data"] == {"mode": "slow", "frozen": "1"}
    assert "has data.frozen, which operator sets" in result.stderr
    assert project.adopted()["Service/web"] == service("web", namespace)
    assert "spec.selector.rollouts-pod-template-hash: changed in the cluster by Argo Rollouts" in result.stdout


def test_policy_types_stay_only_where_the_author_wrote_them(cluster, namespace, install, synced):
    def policy(name, **spec):
        return thing("networking.k8s.io/v1", "NetworkPolicy", name, namespace, spec={"podSelector": {}, **spec})

    expected = {}
    for name, verb in VERBS.items():
        policies = [policy(f"{name}-silent", egress=[{}]), policy(f"{name}-deny", policyTypes=["Ingress", "Egress"])]
        if name != "create":  # which leaves no sign of who chose the value
            policies.append(policy(f"{name}-same", policyTypes=["Ingress"]))
        install("---\n".join(map(yaml.dump, policies)), *verb)
        expected |= {f"NetworkPolicy/{each['metadata']['name']}": each for each in policies}
    before = [cluster.get(obj) for obj in expected.values()]
    synced.run("adopt", "prod", "-n", namespace)
    assert {key: obj for key, obj in synced.adopted().items() if obj["kind"] != "Namespace"} == expected
    assert not synced.notes(namespace)
    synced.sync()
    assert [cluster.get(obj)["spec"] for obj in before] == [obj["spec"] for obj in before]
    synced.run("plan", "prod", "--fail-on", "difference,lingering")


def test_a_refresh_leaves_default_policy_types_in_a_file_that_has_them(cluster, namespace, offline):
    spec = {"podSelector": {}, "policyTypes": ["Ingress"]}
    policy = thing("networking.k8s.io/v1", "NetworkPolicy", "a", namespace, spec=spec)
    offline.adopt_dump(cluster.apply(policy, "kubectl", dry_run=True))
    offline.adopt_dump(cluster.create(policy), args=["--refresh"])
    assert offline.adopted()["NetworkPolicy/a"] == policy
