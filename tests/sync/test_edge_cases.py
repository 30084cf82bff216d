"""Edits whose effect is easy to misjudge. In each, `plan` must say what the real server and controllers then do."""

import json
from copy import deepcopy

import pytest

from gen.review import object_changes
from lab.controlplane import control_plane
from lab.processes import wait_for
from tests.support import container_of, custom_kind, deployment, key_of, revisions, thing

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
RULES = [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["things"]}]


def stateful_set(namespace, name="db", **spec):
    obj = deployment(name, namespace, podManagementPolicy="Parallel", **spec)
    return obj | {"kind": "StatefulSet"}


def indexed_job(namespace):
    pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": "example.com/app:1"}]}
    spec = {"completionMode": "Indexed", "completions": 2, "backoffLimitPerIndex": 1, "template": {"spec": pod}}
    return thing("batch/v1", "Job", "job", namespace, spec=spec)


def claim_template(namespace):
    devices = {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "small"}}]}
    return thing("resource.k8s.io/v1", "ResourceClaimTemplate", "gpu", namespace, spec={"spec": {"devices": devices}})


def policy_binding(namespace):
    spec = {"policyName": namespace, "validationActions": ["Deny"], "matchResources": {"resourceRules": RULES}}
    return thing("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", namespace, None, spec=spec)


def write(project, *objects):
    for obj in objects:
        project.write(f"overlays/prod/adopted/app/{obj['kind']}-{obj['metadata']['name']}.yaml", obj)
    project.run("render")


def planned(project, obj):
    """The risks of putting this object into git, by their codes."""
    write(project, obj)
    change = project.plan()["changes"].get(key_of({"kind": obj["kind"], "name": obj["metadata"]["name"]}))
    return {risk["code"]: risk["message"] for risk in change["risks"]} if change else None


def refusal(project):
    return "".join(project.sync(may_fail=True).values())


def offline_risks(before, after):
    """What `diff` says of two versions of a file."""
    return {risk.code: risk.message for risk in object_changes.update("prod", "app", before, after).risks}


def uids(cluster, namespace, resource):
    items = cluster.request("GET", f"/api/v1/namespaces/{namespace}/{resource}")["items"]
    return {each["metadata"]["uid"] for each in items if "deletionTimestamp" not in each["metadata"]}


def test_read_only_false_on_a_csi_volume_restarts_the_pods(cluster, namespace, project):
    obj = deployment(namespace=namespace)
    obj["spec"]["template"]["spec"]["volumes"] = [{"name": "a", "csi": {"driver": "disk.example.com"}}]
    cluster.create(obj)
    before = revisions(cluster, namespace)
    obj["spec"]["template"]["spec"]["volumes"][0]["csi"]["readOnly"] = False
    assert planned(project, obj).keys() == {"restart"}
    project.sync()
    assert revisions(cluster, namespace) > before


@pytest.mark.parametrize(("kind", "restarts"), [("Deployment", False), ("StatefulSet", True), ("DaemonSet", True)])
def test_the_same_amount_in_another_unit_restarts_some_kinds(cluster, namespace, project, kind, restarts):
    obj = deployment(namespace=namespace, container={"resources": {"limits": {"memory": "1Gi"}}}) | {"kind": kind}
    cluster.create(obj)
    before = revisions(cluster, namespace)
    container_of(obj)["resources"]["limits"]["memory"] = "1073741824"
    assert ("restart" in (planned(project, obj) or ())) == restarts
    project.sync()
    if restarts:  # the generation stays, so there is no telling when the controller is done
        wait_for(lambda: revisions(cluster, namespace) > before, "a new revision", seconds=30)
    else:
        assert revisions(cluster, namespace) == before


@pytest.mark.parametrize("is_waiting", [True, False])
def test_unpausing_restarts_the_pods_if_a_change_waits(cluster, namespace, project, is_waiting):
    cluster.apply(deployment(namespace=namespace), "kubectl")
    obj = deployment(namespace=namespace, paused=True)
    wait_for(lambda: cluster.get(obj)["status"].get("updatedReplicas"), "the first pod")
    if is_waiting:
        container_of(obj)["image"] = "example.com/app:2"
    cluster.apply(obj, "kubectl")
    before = revisions(cluster, namespace)
    resumed = obj | {"spec": obj["spec"] | {"paused": False}}
    assert ("restart" in planned(project, resumed)) == is_waiting
    assert "`plan` can tell" in offline_risks(obj, resumed)["restart"]
    project.sync()
    assert (revisions(cluster, namespace) > before) == is_waiting


@pytest.mark.parametrize("held", [{"type": "OnDelete"}, {"type": "RollingUpdate", "rollingUpdate": {"partition": 2}}])
def test_letting_a_stateful_set_roll_restarts_its_outdated_pods(cluster, namespace, project, held):
    obj = stateful_set(namespace, replicas=2, updateStrategy=held)
    cluster.apply(obj, "kubectl")
    wait_for(lambda: cluster.get(obj)["status"].get("updatedReplicas") == 2, "the pods")
    pods = uids(cluster, namespace, "pods")
    rolling = {"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}}}
    assert "restart" not in planned(project, obj | {"spec": obj["spec"] | rolling})

    container_of(obj)["image"] = "example.com/app:2"
    assert "restart" not in planned(project, obj)
    project.sync()
    cluster.settle()
    assert uids(cluster, namespace, "pods") == pods
    assert "restart" in planned(project, obj | {"spec": obj["spec"] | rolling})
    project.sync()
    wait_for(lambda: pods - uids(cluster, namespace, "pods"), "a pod to be replaced")


def test_moving_the_first_ordinal_deletes_a_claim(cluster, namespace, project):
    templates = [{"metadata": {"name": "data"}, "spec": CLAIM}]
    obj = stateful_set(
        namespace, volumeClaimTemplates=templates, persistentVolumeClaimRetentionPolicy={"whenScaled": "Delete"}
    )
    cluster.create(obj)
    wait_for(lambda: uids(cluster, namespace, "pods"), "the pod")
    claims = uids(cluster, namespace, "persistentvolumeclaims")
    obj["spec"]["ordinals"] = {"start": 1}
    assert "data-loss" in planned(project, obj)
    project.sync()
    wait_for(lambda: claims - uids(cluster, namespace, "persistentvolumeclaims"), "the claim to be deleted")


def test_a_port_that_helm_holds_is_named_twice(cluster, namespace, project):
    obj = thing("v1", "Service", "web", namespace, spec={"ports": [{"name": "http", "port": 80}]})
    cluster.create(obj, "helm")
    obj["spec"]["ports"][0]["port"] = 8080
    assert "spec.ports would have the same name twice" in planned(project, obj)["invalid"]
    assert "Duplicate value" in refusal(project)


def test_a_crd_cannot_drop_a_version_that_is_stored(cluster, namespace, project):
    first = custom_kind(f"{namespace}.example.com")
    cluster.await_established(cluster.apply(first, "kubectl"))
    (v1,) = first["spec"]["versions"]
    v2 = v1 | {"name": "v2"}
    cluster.apply(first | {"spec": first["spec"] | {"versions": [v1 | {"storage": False}, v2]}}, "kubectl")
    last = first | {"spec": first["spec"] | {"versions": [v2]}}
    assert "v1, which status.storedVersions lists" in planned(project, last)["invalid"]
    assert "invalid" in offline_risks(first, last)
    assert "status.storedVersions" in refusal(project)

    stored = {"status": {"storedVersions": ["v2"]}}
    cluster.request("PATCH", f"{cluster.path_of(first)}/status", stored, "application/merge-patch+json")
    assert "invalid" not in planned(project, last)
    project.sync()


def test_a_null_limit_is_zero_and_so_below_the_request(cluster, namespace, project):
    resources = {"requests": {"cpu": "100m"}, "limits": {"cpu": "1", "memory": "1Gi"}}
    obj = deployment(namespace=namespace, container={"resources": resources})
    cluster.create(obj)
    resources["limits"]["cpu"] = None
    assert "resources.requests.cpu would be above its limit" in planned(project, obj)["invalid"]
    assert "must be less than or equal to cpu limit of 0" in refusal(project)


def test_a_claim_templates_spec_is_immutable(cluster, namespace, project):
    obj = claim_template(namespace)
    cluster.create(obj)
    obj["spec"]["spec"]["devices"]["requests"][0]["exactly"]["deviceClassName"] = "large"
    assert "immutable" in planned(project, obj)
    assert "immutable" in refusal(project)


def test_the_parameters_of_a_volume_attributes_class_are_immutable(cluster, namespace, project):
    fields = {"driverName": "disk.example.com", "parameters": {"iops": "500"}}
    obj = thing("storage.k8s.io/v1", "VolumeAttributesClass", namespace, None, **fields)
    cluster.create(obj)
    assert "immutable" in planned(project, obj | {"parameters": {"iops": "900"}})
    assert "updates to parameters are forbidden" in refusal(project)


def test_a_jobs_backoff_limit_per_index_is_immutable(cluster, namespace, project):
    obj = indexed_job(namespace)
    cluster.create(obj)
    obj["spec"]["backoffLimitPerIndex"] = 2
    assert "spec.backoffLimitPerIndex cannot" in planned(project, obj)["immutable"]
    assert "immutable" in refusal(project)


@pytest.mark.parametrize("manager", ["kubectl-create", "helm"])
def test_defaults_that_git_leaves_out_are_no_difference(cluster, namespace, project, manager):
    limits = [{"type": "Container", "max": {"cpu": "2", "memory": "1Gi"}, "default": {"cpu": "1"}}]
    objects = [
        custom_kind(f"{namespace}.example.com"),  # which has no names.singular
        claim_template(namespace),
        policy_binding(namespace),
        indexed_job(namespace),
        thing("v1", "LimitRange", "limits", namespace, spec={"limits": limits}),
    ]
    for obj in objects:
        cluster.create(obj, manager)
    write(project, *objects)
    project.run("plan", "prod", "--fail-on", "difference,lingering")
    project.sync()
    project.run("plan", "prod", "--fail-on", "difference,lingering")


def test_adoption_leaves_out_a_selector_and_matching_that_nobody_wrote(cluster, namespace, project):
    template = deployment()["spec"]["template"]
    objects = [thing("v1", "ReplicationController", "web", namespace, spec={"template": template})]
    objects.append(policy_binding(namespace))
    listed = [cluster.create(obj) for obj in objects]
    project.adopt_dump(*listed)
    adopted = project.adopted()
    for obj in objects:
        assert adopted[f"{obj['kind']}/{obj['metadata']['name']}"]["spec"] == obj["spec"]


def test_max_unavailable_of_a_stateful_set_with_its_gate_off(cluster, namespace, project):
    obj = stateful_set(namespace, updateStrategy={"rollingUpdate": {"partition": 0, "maxUnavailable": 2}})
    assert "maxUnavailable" not in json.dumps(cluster.create(obj)["spec"])
    assert planned(project, obj) is None
    project.sync()
    project.run("plan", "prod", "--fail-on", "difference,lingering")


def test_max_unavailable_of_a_stateful_set_with_its_gate_on(programs, new_project, tmp_path):
    with control_plane(tmp_path, feature_gates="MaxUnavailableStatefulSet=true") as plane:
        project, obj = new_project(plane), stateful_set("default")
        assert plane.create(obj)["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"] == 1
        assert planned(project, obj) is None
        project.sync()
        project.run("plan", "prod", "--fail-on", "difference,lingering")
        obj["spec"]["updateStrategy"] = {"rollingUpdate": {"maxUnavailable": 2}}
        assert planned(project, obj) == {}
        project.sync()
        assert plane.get(obj)["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"] == 2


def test_a_custom_field_can_be_immutable_inside_a_list(cluster, namespace, project):
    text = {"type": "string", "maxLength": 9}
    fixed = text | {"x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
    disk = {"type": "object", "required": ["id"], "properties": {"id": text, "class": fixed, "note": text}}
    keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]}
    spec = {"type": "object", "properties": {"disks": {"type": "array", "maxItems": 9, "items": disk, **keyed}}}
    cluster.await_established(cluster.create(custom_kind(f"{namespace}.example.com", spec=spec)))
    obj = thing(f"{namespace}.example.com/v1", "Widget", "a", namespace, spec={"disks": [{"id": "a", "class": "slow"}]})
    cluster.create(obj)

    obj["spec"]["disks"] = [{"id": "b", "class": "fast"}, {"id": "a", "class": "slow", "note": "old"}]
    assert planned(project, obj) == {}
    project.sync()
    changed = deepcopy(obj)
    changed["spec"]["disks"][1]["class"] = "fast"
    assert "spec.disks[id=a].class cannot be changed" in planned(project, changed)["immutable"]
    assert "self == oldSelf" in refusal(project)
