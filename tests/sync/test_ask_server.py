"""`--ask-server`, on a control plane of its own that keeps an audit log."""

import json
from uuid import uuid4

import pytest

from gen import yaml
from gen.cluster.kubeconfig import Target, find_context
from gen.cluster.transport import JSON, Transport
from lab.controlplane import ApiRefusal, control_plane
from lab.processes import wait_for
from lab.webhook import Denial, mutating_webhook
from tests.oracle import changes, check_prediction
from tests.support import codes, config_map, container_of, content, custom_kind, deployment, revisions, thing

pytestmark = pytest.mark.xdist_group("audited")
ADMISSION = "admissionregistration.k8s.io/v1"
RBAC = "rbac.authorization.k8s.io/v1"


@pytest.fixture(scope="module")
def cluster(programs, tmp_path_factory):
    directory = tmp_path_factory.mktemp("audited")
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata"}]}
    (directory / "audit.json").write_text(json.dumps(policy))
    with control_plane(directory, audit_policy_file="audit.json", audit_log_path="audit.log") as plane:
        yield plane


@pytest.fixture
def adopt(cluster, namespace, project):
    def run(*objects, manager="kubectl-create"):
        for obj in objects:
            cluster.create(obj, manager)
        return project.run("adopt", "prod", "-n", namespace).stdout

    return run


@pytest.fixture
def policy(cluster, namespace):
    """Puts a ValidatingAdmissionPolicy into force, and waits until it refuses the given object."""
    made = []

    def install(group, resource, expression, refused, operations=("CREATE", "UPDATE")):
        rule = {"apiGroups": [group], "apiVersions": ["*"], "operations": list(operations), "resources": [resource]}
        validation = {"expression": expression, "message": "the policy says no"}
        spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}
        binding = {"policyName": namespace, "validationActions": ["Deny"]}
        made.append(cluster.create(thing(ADMISSION, "ValidatingAdmissionPolicy", namespace, None, spec=spec), "lab"))
        made.append(
            cluster.create(thing(ADMISSION, "ValidatingAdmissionPolicyBinding", namespace, None, spec=binding), "lab")
        )
        wait_for(lambda: is_refused(refused), "the policy")
        made.append(refused)

    def is_refused(obj):
        try:
            cluster.apply(obj, "probe", dry_run=True)
        except ApiRefusal as refusal:
            return "the policy says no" in str(refusal)
        return False

    yield install
    for obj in made[:2]:
        cluster.request("DELETE", cluster.path_of(obj))
    wait_for(lambda: not made or not is_refused(made[2]), "the end of the policy")


def our_requests(cluster):
    """Returns the audit log's entries for our requests since the last call."""
    marker = f"/api/v1/namespaces/{uuid4()}"
    log = cluster.directory / "audit.log"
    cluster.answers(marker)
    wait_for(lambda: marker in log.read_text(), "the audit log")
    lines = log.read_text().partition(marker)[0].splitlines()[:-1]
    new, cluster.lines_read = lines[getattr(cluster, "lines_read", 0) :], len(lines)
    return [entry for entry in map(json.loads, new) if entry.get("userAgent", "").startswith("gitops-gen/")]


def test_no_write_is_sent_without_the_flag_and_only_dry_runs_with_it(cluster, namespace, project, adopt):
    our_requests(cluster)
    adopt(deployment(namespace=namespace), config_map(namespace=namespace))
    project.edit("Deployment/web", lambda obj: container_of(obj).update(image="example.com/app:2"))
    project.write(f"overlays/prod/adopted/{namespace}/new.yaml", config_map("new", namespace))
    for command in (["plan"], ["observe"], ["adopt", "--refresh"], ["explain", "sa/default", "-n", namespace]):
        project.run(command[0], "prod", *command[1:], status=int(command == ["plan"]))
    assert {entry["verb"] for entry in our_requests(cluster)} == {"get", "list"}

    cluster.settle()
    before = [cluster.get(obj) for obj in project.output().values()]
    plan = project.plan("--ask-server", status=1)
    project.run("adopt", "prod", "-n", namespace, "--ask-server")
    writes = [entry for entry in our_requests(cluster) if entry["verb"] not in ("get", "list")]
    assert {entry["verb"] for entry in writes} == {"create", "patch", "update"}
    assert [entry["requestURI"] for entry in writes if not entry["requestURI"].endswith("dryRun=All")] == []
    assert not changes(
        list(map(content, filter(None, before))), [content(cluster.get(each)) for each in before if each]
    )
    assert cluster.get(config_map("new", namespace)) is None
    assert plan["serverCheck"] == {"identity": "admin", "checked": 4}
    assert {key: codes(change) for key, change in plan["changes"].items()} == {
        "Deployment/web": {"restart"},
        "ConfigMap/new": set(),
    }


@pytest.mark.parametrize(
    ("may_dry_run", "method", "ending"), [(False, "POST", ""), (True, "POST", "#"), (True, "DELETE", "/settings")]
)
def test_the_transport_refuses_a_write_that_would_be_real(cluster, namespace, may_dry_run, method, ending):
    obj = config_map(namespace=namespace)
    our_requests(cluster)
    transport = Transport(find_context(Target(cluster.kubeconfig, None, 10)), 10, may_dry_run=may_dry_run)
    with pytest.raises(RuntimeError):
        transport.dry_run(method, cluster.collection_of(obj) + ending, {}, obj, JSON)
    assert our_requests(cluster) == []


def test_a_policy_sees_the_object_as_the_takeover_leaves_it(cluster, namespace, project, adopt, policy):
    adopt(deployment(namespace=namespace, replicas=4))
    policy("apps", "deployments", "object.spec.replicas >= 2", deployment("probe", namespace))
    project.edit("Deployment/web", lambda obj: obj["spec"].pop("replicas"))
    assert cluster.apply(project.output()["Deployment/web"], "kustomize-controller", dry_run=True)  # as kubectl diff
    unasked = project.plan(status=1)
    assert unasked["admission"] == [f"ValidatingAdmissionPolicy {namespace}"]
    assert "denied" not in codes(unasked["changes"]["Deployment/web"])
    assert "--ask-server" in project.run("plan", "prod", status=1).stdout

    risks = project.plan("--ask-server", "--fail-on=denied", status=1)["changes"]["Deployment/web"]["risks"]
    assert [risk["code"] for risk in risks if "the policy says no" in risk["message"]] == ["denied"]
    assert "the policy says no" in str(project.sync(may_fail=True))


def test_our_label_on_a_crd_that_a_policy_guards_is_denied(cluster, namespace, project, policy):
    crd = custom_kind(f"{namespace}.example.com")
    cluster.await_established(cluster.create(crd))
    labelled = crd | {"metadata": crd["metadata"] | {"labels": {"a": "b"}}}
    policy("apiextensions.k8s.io", "customresourcedefinitions", "false", labelled, ["UPDATE"])
    project.configure(adopt={"exclude": [{"name": "t-*", "kind": "Namespace"}, {"namespace": "*"}]})
    unasked = project.run("adopt", "prod", "-A", "--dry-run").stdout.partition("Verdict")[2]
    assert f"ValidatingAdmissionPolicy {namespace}" in unasked
    assert "--ask-server" in unasked
    asked = project.run("adopt", "prod", "-A", "--ask-server").stdout.partition("Verdict")[2]
    assert "no restarts" not in asked
    assert f"denied CustomResourceDefinition widgets.{namespace}.example.com" in asked
    assert "as admin" in asked
    assert "the policy says no" in project.sync(may_fail=True)["prod-crds"]


def add_variable(request):
    container_of(request["object"])["env"] = [{"name": "INJECTED", "value": "1"}]
    return request["object"]


def test_a_mutation_is_a_change_with_its_risk(cluster, namespace, project, adopt):
    adopt(deployment(namespace=namespace), config_map(namespace=namespace))
    project.write(f"overlays/prod/adopted/{namespace}/new.yaml", deployment("new", namespace))
    project.run("render")
    with mutating_webhook(cluster, namespace, add_variable, ["deployments"]):
        unasked = project.plan()
        assert unasked["admission"] == [f"MutatingWebhookConfiguration {namespace} ({namespace}.example.com)"]
        assert "Deployment/web" not in unasked["changes"]
        planned = project.plan("--ask-server")["changes"]
        before, history = cluster.get(deployment(namespace=namespace)), revisions(cluster, namespace)
        project.sync()
        assert len(revisions(cluster, namespace) - history) == 2
        check_prediction(planned["Deployment/web"]["fields"], content(before), content(cluster.get(before)))
        assert codes(planned["Deployment/web"]) == {"restart"}
        assert [field["after"] for field in planned["Deployment/new"]["fields"]] == [{"name": "INJECTED", "value": "1"}]
        for flags in ([], ["--ask-server"]):
            project.plan(*flags, "--fail-on=difference,lingering", status=0)


def test_a_mutation_during_the_takeover_comes_before_a_pause(cluster, namespace, project, adopt):
    adopt(deployment(namespace=namespace))
    project.edit("Deployment/web", lambda obj: obj["spec"].update(paused=True))
    history = revisions(cluster, namespace)
    with mutating_webhook(cluster, namespace, add_variable, ["deployments"]):
        assert codes(project.plan("--ask-server")["changes"]["Deployment/web"]) == {"restart"}
        # Whether the controller acts before the pause arrives is a race, so the takeover's write is made alone here.
        takeover = [{"op": "replace", "path": "/metadata/managedFields/0/manager", "value": "kustomize-controller"}]
        cluster.request(
            "PATCH", cluster.path_of(deployment(namespace=namespace)), takeover, "application/json-patch+json"
        )
    assert len(revisions(cluster, namespace) - history) == 1


def test_a_webhook_that_does_not_match_is_not_named(cluster, namespace, project, adopt):
    elsewhere = {"matchLabels": {"kubernetes.io/metadata.name": "elsewhere"}}
    with (
        mutating_webhook(cluster, f"{namespace}-a", lambda request: request["object"], ["services"]),
        mutating_webhook(cluster, f"{namespace}-b", lambda request: request["object"], ["configmaps"], elsewhere),
    ):
        assert "--ask-server" not in adopt(config_map(namespace=namespace))
        assert "admission" not in project.plan()


def test_a_webhook_that_denies_or_refuses_dry_runs(cluster, namespace, project, adopt):
    def rule(request):
        if request["name"] == "denied":
            raise Denial("no team label")
        if request["name"] == "unchecked" and request["dryRun"]:
            raise Denial("dry-run requests are not supported")
        if request["kind"]["kind"] == "Secret":
            raise Denial(f"bad data {request['object']['data']}")
        return request["object"]

    adopt(*(config_map(name, namespace) for name in ("denied", "unchecked", "fine")))
    cluster.create(thing("v1", "Secret", "db", namespace, data={"password": "aHVudGVyMg=="}), "helm")
    project.write(f"overlays/prod/adopted/{namespace}/db.yaml", thing("v1", "Secret", "db", namespace))
    with mutating_webhook(cluster, namespace, rule, ["configmaps", "secrets"]):
        plan = project.plan("--ask-server", status=1)
        text = project.run("plan", "prod", "--ask-server", status=1).stdout
    assert {key: codes(change) for key, change in plan["changes"].items()} == {
        "ConfigMap/denied": {"denied"},
        "Secret/db": {"denied"},
    }
    assert [note["name"] for note in plan["notes"] if note["code"] == "not-checked"] == ["unchecked"]
    assert "Not checked: 1 object." in text.splitlines()[0]
    assert "no team label" in text
    assert "aHVudGVyMg" not in text + json.dumps(plan)


@pytest.mark.parametrize(
    ("edit", "code", "reason"),
    [
        # An update accepts these two, and only the apply refuses them.
        (lambda obj: container_of(obj).update(env=[{"name": "A"}, {"name": "A"}]), "invalid", "duplicate entries"),
        (lambda obj: obj["spec"].update(replica=2), "invalid", "not declared in schema"),
        (lambda obj: obj["spec"].update(selector={"matchLabels": {}}), "immutable", "field is immutable"),
        (lambda obj: obj["spec"].update(minReadySeconds=900), "invalid", "must be greater than minReadySeconds"),
    ],
)
def test_a_refusal_has_the_servers_reason(cluster, namespace, project, adopt, edit, code, reason):
    adopt(deployment(namespace=namespace))
    obj = project.adopted()["Deployment/web"]
    edit(obj)
    project.write(project.source_of("Deployment/web"), obj)
    [risk] = [
        risk
        for risk in project.plan("--ask-server", status=1)["changes"]["Deployment/web"]["risks"]
        if reason in risk["message"]
    ]
    assert risk["code"] == code
    with pytest.raises(ApiRefusal, match=reason):
        cluster.apply(obj, "kustomize-controller")


@pytest.mark.parametrize(
    ("container", "risks"),
    [
        ({"image": "app:2"}, set()),
        ({"image": "app:latest"}, {"denied", "data-loss"}),
        ({"resources": {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}}, {"invalid", "data-loss"}),
    ],
)
def test_an_object_that_flux_will_recreate_is_checked_as_a_new_one(
    cluster, namespace, project, adopt, policy, container, risks
):
    def job(name, **container):
        pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1", **container}]}
        forced = {"annotations": {"kustomize.toolkit.fluxcd.io/force": "enabled"}}
        return thing("batch/v1", "Job", name, namespace, forced, spec={"template": {"spec": pod}})

    adopt(job("a"))
    project.sync()
    rule = "!object.spec.template.spec.containers[0].image.endsWith(':latest')"
    policy("batch", "jobs", rule, job("probe", image="app:latest"))
    project.edit("Job/a", lambda obj: container_of(obj).update(container))
    assert codes(project.plan("--ask-server")["changes"]["Job/a"]) == risks
    project.sync(may_fail=bool(risks))
    assert (cluster.get(job("a")) is None) == bool(risks)


@pytest.mark.parametrize(
    "reason", ["ConfigMap dry-run-settings has no owner", 'team "billing" not found', "password S3cr3tPw99 is too weak"]
)
def test_a_denial_is_not_mistaken_for_something_else_and_shows_no_credential(cluster, namespace, project, reason):
    def deny(_):
        raise Denial(reason)

    project.write(
        "overlays/prod/adopted/a/a.yaml", config_map("billing", namespace, dsn="postgres://u:S3cr3tPw99@db/x")
    )
    with mutating_webhook(
        cluster, namespace, deny, ["configmaps"], {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
    ):
        plan = project.plan("--ask-server")
    assert codes(plan["changes"]["ConfigMap/billing"]) == {"denied"}
    assert "S3cr3tPw99" not in json.dumps(plan)


def test_a_rule_of_a_crd_is_checked(cluster, namespace, project, adopt):
    rules = [{"rule": "self >= oldSelf", "message": "it may only grow"}]
    size = {"type": "integer", "x-kubernetes-validations": rules}
    crd = custom_kind(f"{namespace}.example.com", spec={"type": "object", "properties": {"size": size}})
    cluster.await_established(cluster.create(crd, "lab"))
    adopt(thing(f"{namespace}.example.com/v1", "Widget", "a", namespace, spec={"size": 2}))
    project.edit("Widget/a", lambda obj: obj["spec"].update(size=1))
    [risk] = project.plan("--ask-server")["changes"]["Widget/a"]["risks"]
    assert risk["code"] == "invalid"
    assert "it may only grow" in risk["message"]
    cluster.request("DELETE", cluster.path_of(crd))


def test_what_the_sync_has_yet_to_create_leaves_objects_unchecked(namespace, project):
    new, group = f"{namespace}-new", f"{namespace}-new.example.com"
    pod = {"serviceAccountName": "runner", "containers": [{"name": "app", "image": "example.com/app:1"}]}
    objects = [
        thing("v1", "Namespace", new, None),
        config_map("inside", new),
        custom_kind(group),
        thing(f"{group}/v1", "Widget", "a", namespace),
        thing("v1", "ServiceAccount", "runner", namespace),
        thing("v1", "Pod", "once", namespace, spec=pod),
    ]
    project.write("overlays/prod/adopted/a/all.yaml", "---\n".join(map(yaml.dump, objects)))
    plan = project.plan("--ask-server", status=1)
    assert not any(map(codes, plan["changes"].values()))
    assert {note["name"]: (note["code"], note["message"]) for note in plan["notes"]} == {
        "inside": ("not-checked", "this sync creates its Namespace"),
        "a": ("not-checked", "this sync creates or changes its CRD"),
        "once": ("not-checked", f"it needs ServiceAccount {namespace}/runner, which this sync creates"),
    }
    assert plan["serverCheck"]["checked"] == 3
    project.plan("--ask-server", "--fail-on=not-checked", status=1)


@pytest.mark.parametrize(("verbs", "missing"), [([], "patch"), (["patch"], "update")])
def test_missing_rights_leave_objects_unchecked_and_exit_2(cluster, namespace, project, adopt, verbs, missing):
    adopt(config_map(namespace=namespace))
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", *verbs]}]
    cluster.create(thing(RBAC, "ClusterRole", namespace, None, rules=rules), "lab")
    role, subjects = {"kind": "ClusterRole", "name": namespace}, [{"kind": "User", "name": namespace}]
    cluster.create(thing(RBAC, "ClusterRoleBinding", namespace, None, roleRef=role, subjects=subjects), "lab")
    project.kubeconfig = cluster.write_kubeconfig(namespace, {"token": cluster.token, "as": namespace})
    wait_for(lambda: project.run("plan", "prod", status=None).exit_code == 0, "the rights")

    plan = project.plan("--ask-server", status=2)
    assert plan["changes"] == {}
    assert plan["serverCheck"] == {"identity": namespace, "checked": 0}
    assert {note["code"] for note in plan["notes"]} == {"not-checked"}
    result = project.run("adopt", "prod", "-n", namespace, "--ask-server", status=2)
    assert "no restarts" not in result.stdout
    assert f"you lack the right to {missing} ConfigMap" in result.stderr


def test_a_warning_of_the_servers_is_a_note(cluster, namespace, project, adopt):
    adopt(deployment(namespace=namespace))
    cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
    project.edit("Deployment/web", lambda obj: container_of(obj).update(image="example.com/app:2"))
    notes = wait_for(lambda: project.plan("--ask-server")["notes"], "the label to count", 10)
    assert [(note["code"], note["name"]) for note in notes] == [("server-warning", "web")]
    assert 'would violate PodSecurity "restricted:latest"' in notes[0]["message"]


def test_a_dump_cannot_be_asked(offline):
    dump = offline.dump(config_map())
    for command in ("plan", "adopt"):
        assert "--ask-server needs a cluster" in offline.refuses(command, "prod", "--from", dump, "--ask-server")


def test_the_generated_ci_does_not_ask(offline):
    offline.run("init", "prod", "--ci", "github")
    texts = [path.read_text() for path in (*offline.root.glob(".github/workflows/*"), offline.root / "Makefile")]
    assert any("plan" in text for text in texts)
    assert not any("--ask-server" in text for text in texts)
