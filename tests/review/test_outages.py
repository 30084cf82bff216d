"""What a change breaks in other objects. Each case runs through `diff`, and through `plan` on a dump."""

import json

import pytest

from gen import yaml
from gen.kube.objects import Ref
from gen.kube.paths import with_value
from lab.processes import wait_for
from tests.support import codes, config_map, custom_kind, deployment, key_of, thing

RBAC = "rbac.authorization.k8s.io/v1"
FLUX = {"kustomize.toolkit.fluxcd.io/name": "prod-shop", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"}
SHOP = thing("v1", "Namespace", "shop", None)
CLAIM = thing("v1", "PersistentVolumeClaim", "data", spec={"resources": {"requests": {"storage": "1Gi"}}})
ACCOUNT = thing("v1", "ServiceAccount", "web")
ROLE = thing(RBAC, "Role", "web")
BINDING = thing(
    RBAC, "RoleBinding", "web", roleRef={"kind": "Role", "name": "web"}, subjects=[{"kind": "Group", "name": "a"}]
)
WIDGET = thing("example.com/v1", "Widget", "a")
SEALED = thing("bitnami.com/v1alpha1", "SealedSecret", "db", spec={"encryptedData": {}})
CERTIFICATE = thing("cert-manager.io/v1", "Certificate", "tls", spec={"secretName": "db"})


def pod(**spec):
    obj = deployment()
    obj["spec"]["template"]["spec"].update(spec)
    return obj


def reading(kind="configMap", name="settings", key="mode", **more):
    source = {f"{kind}KeyRef": {"name": name, "key": key, **more}}
    return deployment(container={"env": [{"name": "A", "valueFrom": source}]})


def mounting(source, **mount):
    obj = deployment(container={"volumeMounts": [{"name": "a", "mountPath": "/a", **mount}]})
    return with_value(obj, ("spec", "template", "spec", "volumes"), [{"name": "a", **source}])


def job(*command):
    container = {"name": "app", "image": "app:1", "command": list(command)}
    return thing(
        "batch/v1", "Job", "a", spec={"template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    )


def service(**selector):
    return thing("v1", "Service", "web", spec={"selector": selector or {"app": "web"}, "ports": [{"port": 80}]})


def labelled(name="web", **labels):
    return with_value(deployment(name), ("spec", "template", "metadata", "labels"), {"app": name, **labels})


def ingress():
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    return thing("networking.k8s.io/v1", "Ingress", "web", spec={"defaultBackend": backend})


def route():
    return thing(
        "gateway.networking.k8s.io/v1", "HTTPRoute", "web", spec={"rules": [{"backendRefs": [{"name": "web"}]}]}
    )


def policy(name, labels=None, **spec):
    return thing(
        "networking.k8s.io/v1", "NetworkPolicy", name, spec={"podSelector": {"matchLabels": labels or {}}, **spec}
    )


def external_secret(**target):
    return thing("external-secrets.io/v1", "ExternalSecret", "db", spec={"target": target})


def kustomization(**spec):
    return thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "old", spec={"path": "./old", **spec})


def application(*finalizers):
    return thing("argoproj.io/v1alpha1", "Application", "old", metadata={"finalizers": list(finalizers)}, spec={})


HELM_RELEASE = thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "old", spec={"interval": "1m"})
FINALIZER = "resources-finalizer.argocd.argoproj.io/background"
FROM_WEB = [{"from": [{"podSelector": {"matchLabels": {"app": "web"}}}]}]
ALL_FROM = deployment(container={"envFrom": [{"configMapRef": {"name": "settings"}}]})
MOUNTED = mounting({"configMap": {"name": "settings", "items": [{"key": "mode", "path": "mode"}]}})
BY_SUB_PATH = mounting({"configMap": {"name": "settings"}}, subPath="mode")
PROJECTED = mounting({"projected": {"sources": [{"configMap": {"name": "settings"}}]}}, subPath="mode")
FROM_CLAIM = {"persistentVolumeClaim": {"claimName": "data"}}
EVERY_ADDRESS = {"ipBlock": {"cidr": "0.0.0.0/0"}}
EVERY_POD = {"namespaceSelector": {}}
RELOADED = reading() | {"metadata": reading()["metadata"] | {"annotations": {"reloader.stakater.com/auto": "true"}}}

# By name: the objects before, the objects after, and the object that has the code. None where it must not be raised.
DANGLING = {
    "config-map": ([reading(), config_map()], [reading()], "ConfigMap/settings"),
    "key": ([reading(), config_map()], [reading(), config_map(other="1")], "ConfigMap/settings"),
    "mounted-key": ([MOUNTED, config_map()], [MOUNTED, config_map(other="1")], "ConfigMap/settings"),
    "sub-path": ([BY_SUB_PATH, config_map()], [BY_SUB_PATH, config_map(other="1")], "ConfigMap/settings"),
    "projected-sub-path": ([PROJECTED, config_map()], [PROJECTED, config_map(other="1")], None),
    "sub-path-of-claim": ([deployment(), CLAIM], [mounting(FROM_CLAIM, subPath="logs"), CLAIM], None),
    "new-key": ([deployment(), config_map()], [reading(key="typo"), config_map()], "Deployment/web"),
    "renamed": ([deployment(), config_map()], [reading(), config_map("new")], "Deployment/web"),
    "optional": ([reading(optional=True), config_map()], [reading(optional=True)], None),
    "no-longer-optional": (
        [reading(key="x", optional=True), config_map()],
        [reading(key="x"), config_map()],
        "Deployment/web",
    ),
    "unused-key": ([reading(), config_map(mode="1", other="1")], [reading(), config_map()], None),
    "both-go": ([reading(), config_map()], [deployment()], None),
    "broken-before": ([reading(key="x"), config_map()], [reading(key="x"), config_map(a="1")], None),
    "claim": ([mounting(FROM_CLAIM), CLAIM], 1, "PersistentVolumeClaim/data"),
    "account": ([pod(serviceAccountName="web"), ACCOUNT], 1, "ServiceAccount/web"),
    "role": ([BINDING, ROLE], 1, "Role/web"),
    "service": ([ingress(), service()], 1, "Service/web"),
    "backend": ([route(), service()], 1, "Service/web"),
    "crd": ([WIDGET, custom_kind("example.com")], 1, "CustomResourceDefinition/widgets.example.com"),
    "maker": ([reading("secret", "db"), SEALED], 1, "SealedSecret/db"),
    "other-maker": ([reading("secret", "db"), SEALED], [reading("secret", "db"), external_secret()], None),
    "selector": ([deployment(), service()], [deployment(), service(app="wbe")], "Service/web"),
    "labels": ([labelled(tier="a"), service(tier="a")], [labelled(tier="b"), service(tier="a")], "Deployment/web"),
    "workload": ([service(), deployment()], 1, "Deployment/web"),
    "together": ([labelled(tier="a"), service(tier="a")], [labelled(tier="b"), service(tier="b")], None),
    "other-pods": ([service(tier="a"), labelled("api", tier="a"), labelled(tier="a")], 2, None),
    "never-had-pods": ([service(app="a"), deployment()], [service(app="b"), deployment()], None),
}
OPENS_TRAFFIC = {
    "last": ([deployment(), policy("deny")], 1, "NetworkPolicy/deny"),
    "last-with-rules": ([deployment(), policy("db", {"app": "db"}, ingress=FROM_WEB)], 1, "NetworkPolicy/db"),
    "narrower-stays": ([policy("db", {"app": "db"}), policy("deny")], 1, "NetworkPolicy/deny"),
    "other-direction-stays": ([policy("out", policyTypes=["Egress"]), policy("deny")], 1, "NetworkPolicy/deny"),
    "direction": ([policy("a", policyTypes=["Ingress", "Egress"])], [policy("a")], "NetworkPolicy/a"),
    "wider-stays": ([policy("deny"), policy("db", {"app": "db"}, ingress=FROM_WEB)], 1, None),
    "allowed-all": ([deployment(), policy("all", ingress=[{}])], 1, None),
    "renamed": ([policy("a")], [policy("b")], None),
    "now-allows-all": ([policy("a")], [policy("a", ingress=[{}])], "NetworkPolicy/a"),
    "new-allows-all": ([policy("a")], [policy("a"), policy("all", ingress=[{}])], "NetworkPolicy/all"),
    "every-address": ([policy("a")], [policy("a", ingress=[{"from": [EVERY_ADDRESS]}])], "NetworkPolicy/a"),
    "every-pod": ([policy("a")], [policy("a", ingress=[{"from": [EVERY_POD]}])], "NetworkPolicy/a"),
    "every-port": ([policy("a")], [policy("a", ingress=[{"ports": [{"protocol": "TCP"}]}])], "NetworkPolicy/a"),
    "one-port": ([policy("a")], [policy("a", ingress=[{"from": [EVERY_ADDRESS], "ports": [{"port": 80}]}])], None),
    "own-namespace": ([policy("a")], [policy("a", ingress=[{"from": [{"podSelector": {}}]}])], None),
    "wide-goes": ([deployment(), policy("a", ingress=[{"from": [EVERY_POD]}])], 1, "NetworkPolicy/a"),
    "nothing-was-isolated": ([ROLE], [ROLE, policy("all", ingress=[{}])], None),
    "pods-leave": (
        [policy("a", {"tier": "a"}), labelled(tier="a")],
        [policy("a", {"tier": "a"}), labelled(tier="b")],
        "Deployment/web",
    ),
    "pods-stay": ([policy("a"), labelled(tier="a")], [policy("a"), labelled(tier="b")], None),
    "pods-go-too": ([ROLE, policy("a", {"app": "web"}), deployment()], 1, None),
}
DATA_LOSS = {
    "helm-release": ([ROLE, HELM_RELEASE], 1, "HelmRelease/old"),
    "pruning": ([ROLE, kustomization(prune=True)], 1, "Kustomization/old"),
    "deleting": ([ROLE, kustomization(prune=False, deletionPolicy="Delete")], 1, "Kustomization/old"),
    "not-pruning": ([ROLE, kustomization(prune=False)], 1, None),
    "orphaning": ([ROLE, kustomization(prune=True, deletionPolicy="Orphan")], 1, None),
    "finalizer": ([ROLE, application(FINALIZER)], 1, "Application/old"),
    "no-finalizer": ([ROLE, application()], 1, None),
    "sealed": ([ROLE, SEALED], 1, "SealedSecret/db"),
    "external": ([ROLE, external_secret()], 1, "ExternalSecret/db"),
    "external-orphan": ([ROLE, external_secret(creationPolicy="Orphan")], 1, None),
}
NOT_RESTARTED = {
    "variable": ([reading(), config_map()], [reading(), config_map(mode="slow")], "Deployment/web"),
    "all-variables": ([ALL_FROM, config_map()], [ALL_FROM, config_map(mode="fast", new="1")], "Deployment/web"),
    "sub-path": ([BY_SUB_PATH, config_map()], [BY_SUB_PATH, config_map(mode="slow")], "Deployment/web"),
    "other-file": ([BY_SUB_PATH, config_map()], [BY_SUB_PATH, config_map(mode="fast", new="1")], None),
    "other-key": ([reading(), config_map()], [reading(), config_map(mode="fast", new="1")], None),
    "volume": ([MOUNTED, config_map()], [MOUNTED, config_map(mode="slow")], None),
    "restarts": ([reading(), config_map()], [reading(optional=True), config_map(mode="slow")], None),
    "reloader": ([RELOADED, config_map()], [RELOADED, config_map(mode="slow")], None),
}
PRUNING = {
    "on": ([kustomization(prune=False)], [kustomization(prune=True)], "Kustomization/old"),
    "off": ([kustomization(prune=True)], [kustomization(prune=False)], None),
    "other-kind": ([WIDGET | {"spec": {"prune": False}}], [WIDGET | {"spec": {"prune": True}}], None),
}
CASES = {
    f"{code}-{name}": (code, *case)
    for code, cases in {
        "dangling": DANGLING,
        "opens-traffic": OPENS_TRAFFIC,
        "data-loss": DATA_LOSS,
        "not-restarted": NOT_RESTARTED,
        "pruning": PRUNING,
    }.items()
    for name, case in cases.items()
}


def put(project, objects):
    project.write("overlays/prod/adopted/shop/all.yaml", "---\n".join(map(yaml.dump, objects)))
    project.run("render")


def as_flux_applied_it(manifest):
    """The live object, every field of which is the applier's."""

    def tree(value):
        if isinstance(value, dict):
            return {f"f:{key}": tree(item) for key, item in value.items()}
        if isinstance(value, list) and all(isinstance(item, dict) and "name" in item for item in value):
            return {f"k:{json.dumps({'name': item['name']})}": {".": {}, **tree(item)} for item in value}
        return {}

    metadata = manifest["metadata"] | {"labels": manifest["metadata"]["labels"] | FLUX}
    entry = {
        "manager": "kustomize-controller",
        "operation": "Apply",
        "fieldsV1": tree(manifest | {"metadata": metadata}),
    }
    return manifest | {"metadata": metadata | {"uid": Ref.of(manifest).key, "managedFields": [entry]}}


def reviews(project, before, after, only_live=()):
    """What `diff` and `plan` say of a change to an environment that prunes everything."""
    project.configure(applier={"prune": True, "unprotected": [{"name": "*"}]})
    put(project, [SHOP, *before])
    project.run("commit")
    dump = project.dump(*map(as_flux_applied_it, project.output().values()), *only_live)
    put(project, after)
    return {
        "diff": json.loads(project.run("diff", "--format=json").stdout),
        "plan": json.loads(project.run("plan", "prod", "--format=json", "--from", dump, "--complete", status=1).stdout),
    }


def having(review, code):
    changes = [change for change in review["changes"] if code in codes(change)]
    return [key_of(each) for each in (*changes, *(note for note in review["notes"] if note["code"] == code))]


@pytest.mark.slow
@pytest.mark.parametrize(("code", "before", "after", "expected"), CASES.values(), ids=CASES)
def test_an_outage_is_flagged_and_a_near_miss_is_not(offline, code, before, after, expected):
    """A number in place of the objects after says how many of those before stay."""
    made_secret = thing("v1", "Secret", "db", data={"mode": ""})
    kept = before[:after] if isinstance(after, int) else after
    for command, review in reviews(offline, before, [SHOP, *kept], [made_secret]).items():
        assert having(review, code) == ([expected] if expected else []), command


def test_a_namespace_that_goes_is_needed_by_what_stays_in_git(offline):
    for review in reviews(offline, [config_map()], [config_map()]).values():
        [change] = review["changes"]
        assert {"code": "dangling", "message": "it is still needed by ConfigMap shop/settings"} in change["risks"]


@pytest.mark.parametrize(
    ("beside", "only_live", "is_dangling"),
    [
        ([], [], True),
        ([CERTIFICATE], [], False),
        ([job("certgen", "--secret-name=db")], [], False),
        ([job("rake", "db", "migrate")], [], True),
        ([external_secret(creationPolicy="Merge")], [], True),
        ([], [thing("v1", "Secret", "db", data={"mode": ""})], False),
        ([], [thing("v1", "Secret", "db", data={"other": ""})], True),
    ],
)
def test_only_plan_can_tell_whether_a_secret_outside_git_is_there(offline, beside, only_live, is_dangling):
    found = reviews(offline, [deployment()], [SHOP, reading("secret", "db"), *beside], only_live)
    assert having(found["diff"], "dangling") == []
    assert having(found["plan"], "dangling") == ["Deployment/web"] * is_dangling


def test_what_a_dump_does_not_show_is_neither_missing_nor_fine(offline):
    offline.adopt_dump(SHOP, deployment())
    dump = offline.dump(SHOP, deployment())
    offline.edit("Deployment/web", lambda obj: obj.update(reading("secret", "db")))
    plan = offline.plan("--from", dump, status=1)
    assert "dangling" not in codes(plan["changes"]["Deployment/web"])
    assert [(note["code"], note["name"]) for note in plan["notes"]] == [("not-checked", "web")]


@pytest.mark.parametrize("applier", ["argocd", "flux"])
def test_turning_pruning_on_is_a_risk_and_what_cascades_is_protected(new_project, applier):
    project = new_project(applier=applier)
    protected = [HELM_RELEASE, kustomization(prune=True), application(FINALIZER)]
    put(project, [*protected, SEALED])
    marked = {key for key, obj in project.output().items() if "annotations" in obj["metadata"]}
    assert marked == {"HelmRelease/old", "Kustomization/old", "Application/old"}
    project.run("commit")
    project.configure(applier={"prune": True})
    project.run("render")
    assert "pruning is turned on" in project.run("diff", "--fail-on=pruning", status=1).stdout


def test_the_server_agrees_about_a_missing_namespace_and_missing_keys(cluster, namespace, project):
    """Only the metadata of the Secret and the ConfigMap is read here, since neither kind is in git."""
    cluster.create(thing("v1", "Secret", "db", namespace, stringData={"password": "a"}))
    cluster.create(config_map(namespace=namespace))
    sources = {
        "right": ("secret", "db", "password"),
        "wrong-key": ("secret", "db", "passwd"),
        "no-secret": ("secret", "other", "password"),
        "setting": ("configMap", "settings", "mode"),
        "wrong-setting": ("configMap", "settings", "speed"),
    }
    for name, source in sources.items():
        obj = reading(*source) | {"metadata": {"name": name, "namespace": namespace}}
        project.write(f"overlays/prod/adopted/{namespace}/{name}.yaml", obj)
    project.write("overlays/prod/adopted/lost/a.yaml", thing("v1", "ServiceAccount", "lost", "nowhere"))
    spec = {"namespace": "nowhere", "serviceAccount": {"name": "installer"}}
    extension = thing("olm.operatorframework.io/v1", "ClusterExtension", "operator", None, spec=spec)
    project.write("overlays/prod/adopted/operator/a.yaml", extension)
    project.run("render")
    messages = {
        change["name"]: [risk["message"].removesuffix(", which will not be there") for risk in dangling]
        for change in project.plan()["changes"].values()
        if (dangling := [risk for risk in change["risks"] if risk["code"] == "dangling"])
    }
    assert messages == {
        "wrong-key": [f"needs key passwd of Secret {namespace}/db"],
        "no-secret": [f"needs Secret {namespace}/other"],
        "wrong-setting": [f"needs key speed of ConfigMap {namespace}/settings"],
        "lost": ["needs Namespace nowhere"],
        "operator": ["needs Namespace nowhere", "needs ServiceAccount nowhere/installer"],
    }
    assert 'namespaces \\"nowhere\\" not found' in project.sync(may_fail=True)["prod-lost"]


def test_the_old_pods_of_a_relabelled_workload_do_not_count(cluster, namespace, project):
    for obj in (labelled(tier="a"), service(tier="a")):
        cluster.create(obj | {"metadata": {"name": "web", "namespace": namespace}})
    cluster.kubectl("wait", "-n", namespace, "deploy/web", "--for=jsonpath={.status.replicas}=1")
    project.run("adopt", "prod", "-n", namespace)
    project.edit("Deployment/web", lambda obj: obj["spec"]["template"]["metadata"]["labels"].update(tier="b"))
    assert "dangling" in codes(project.plan()["changes"]["Deployment/web"])
    # A pod that somebody else made is still selected.
    other = thing(
        "v1", "Pod", "other", namespace, {"labels": {"tier": "a"}}, spec=deployment()["spec"]["template"]["spec"]
    )
    cluster.create(other, "operator")
    assert "dangling" not in codes(project.plan()["changes"]["Deployment/web"])


def test_on_an_empty_cluster_plan_lists_what_a_rebuild_lacks(cluster, namespace, new_project):
    project = new_project(cluster)
    lost = f"{namespace}-lost"
    bound = CLAIM | {"spec": CLAIM["spec"] | {"accessModes": ["ReadWriteOnce"], "volumeName": lost}}
    objects = [reading("secret", "db"), pod(serviceAccountName="default"), bound, config_map()]
    objects = [obj | {"metadata": {"name": f"o{index}", "namespace": lost}} for index, obj in enumerate(objects)]
    system = thing("v1", "Namespace", "kube-system", None, {"uid": "the-lost-cluster"})
    project.adopt_dump(system, thing("v1", "Namespace", lost, None), *objects)
    assert "--new-cluster" in project.refuses("plan", "prod")
    risks = {
        key: change["risks"] for key, change in project.plan("--new-cluster")["changes"].items() if change["risks"]
    }
    assert risks == {
        "Deployment/o0": [{"code": "dangling", "message": f"needs Secret {lost}/db, which will not be there"}],
        "PersistentVolumeClaim/o2": [
            {"code": "dangling", "message": f"needs PersistentVolume {lost}, which will not be there"}
        ],
    }


def test_the_command_for_what_is_left_behind_warns_of_what_it_would_break(cluster, namespace, project):
    objects = {"web": reading(), "settings": config_map(), "unused": config_map(), "deny": policy("deny")}
    for name, obj in objects.items():
        cluster.create(obj | {"metadata": {"name": name, "namespace": namespace}})
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    for key in ("ConfigMap/settings", "ConfigMap/unused", "NetworkPolicy/deny"):
        project.remove(key)
    assert {key: note["message"].partition("Careful: ")[2] for key, note in project.notes(namespace).items()} == {
        "ConfigMap/settings": f"it is still needed by Deployment {namespace}/web",
        "ConfigMap/unused": "",
        "NetworkPolicy/deny": "leaves ingress wide open for pods that were isolated",
    }


def test_a_token_goes_with_its_account(cluster, namespace, project):
    cluster.create(thing("v1", "ServiceAccount", "ci", namespace, {"labels": {"a": "b"}}))
    marks = {"annotations": {"kubernetes.io/service-account.name": "ci"}}
    token = cluster.create(
        thing("v1", "Secret", "ci-token", namespace, marks, type="kubernetes.io/service-account-token")
    )
    project.configure(applier={"prune": True})
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.remove("ServiceAccount/ci")
    assert codes(project.plan()["changes"]["ServiceAccount/ci"]) == {"data-loss"}
    project.sync()
    wait_for(lambda: cluster.get(token) is None, "the token to go", 30)


@pytest.mark.parametrize("had_egress", [False, True])
def test_policy_types_that_the_server_chose_do_not_follow_the_rules(cluster, namespace, project, had_egress):
    def toggle_egress(obj):
        if not obj["spec"].pop("egress", None):
            obj["spec"]["egress"] = [{"ports": [{"port": 53}]}]

    obj = policy("a") | {"metadata": {"name": "a", "namespace": namespace}}
    if had_egress:
        toggle_egress(obj)
    before = cluster.create(obj)
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.edit("NetworkPolicy/a", toggle_egress)
    for review in (project.run(*command, "--format=json", status=None) for command in (["diff"], ["plan", "prod"])):
        found = json.loads(review.stdout)
        assert "policyTypes" not in json.dumps(found["changes"])
        assert ["Write spec.policyTypes" in note["message"] for note in found["notes"]] == [True]
    project.sync()
    assert cluster.get(obj)["spec"]["policyTypes"] == before["spec"]["policyTypes"]
    project.plan("--fail-on=lingering", status=1)
