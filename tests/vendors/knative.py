"""Knative Eventing's release files, ours and upstream's, and what its operator does with one."""

from gen import yaml
from tests.support import config_map, custom_kind, deployment, thing

NAMESPACE = "knative-eventing"
OLD = {"apiVersion": "operator.knative.dev/v1alpha1", "kind": "Eventing"}
OPERATOR = "eventing-operator"
RBAC = "rbac.authorization.k8s.io/v1"
_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def own_release(version, namespace=NAMESPACE):
    """A small release in the manner of upstream's: images by digest, and the version in a label.

    From 0.11 on it has another variable, right and CRD, and an empty Secret. 0.14 drops a Deployment and a variable.
    """
    minor = int(version.split(".")[1])
    labelled = {"labels": {"eventing.knative.dev/release": f"v{version}"}}
    variables = ["SYSTEM", *(["METRICS"] if minor > 10 else []), *(["OLD_SOURCES"] if minor < 14 else [])]
    parts = ["eventing-controller", "eventing-webhook", *(["sources-controller"] if minor < 14 else [])]
    container = {"env": [{"name": name, "value": "on"} for name in variables]}
    rule = {"apiGroups": [""], "resources": ["configmaps", *(["secrets"] if minor > 10 else [])], "verbs": ["get"]}
    objects = [
        thing("v1", "Namespace", namespace, None, labelled),
        custom_kind(f"{namespace}.example.com", "Broker"),
        thing(RBAC, "ClusterRole", f"{namespace}-controller", None, labelled, rules=[rule]),
        config_map("config-logging", namespace, labelled, **{"loglevel.controller": "info"}),
        *(
            deployment(name, namespace, labelled, container | {"image": f"example.com/{name}@sha256:{minor:064}"})
            for name in parts
        ),
    ]
    if minor > 10:
        objects += [
            custom_kind(f"{namespace}.example.com", "Flow"),
            thing("v1", "Secret", "eventing-webhook-certs", namespace, labelled),
        ]
    return objects


def public_release(public_data, version):
    path = public_data / f"releases/knative-eventing-{version}/eventing.yaml"
    return [for_a_server_of_today(obj) for _, obj in yaml.load_all(path.read_text(), path.name, last_key_wins=True)]


def for_a_server_of_today(obj):
    """Move an object out of an API version that servers have dropped. A CRD loses its schema on the way."""
    if obj["apiVersion"] == "autoscaling/v2beta2":
        return obj | {"apiVersion": "autoscaling/v2"}
    if obj["apiVersion"] == "admissionregistration.k8s.io/v1beta1":
        webhooks = [{"sideEffects": "None"} | webhook for webhook in obj["webhooks"]]
        return obj | {"apiVersion": "admissionregistration.k8s.io/v1", "webhooks": webhooks}
    if obj["apiVersion"] == "apiextensions.k8s.io/v1beta1":
        old = obj["spec"]
        versions = old.get("versions") or [{"name": old["version"], "served": True, "storage": True}]
        shared = {"schema": {"openAPIV3Schema": _ANYTHING}, "subresources": {"status": {}}}
        spec = {key: old[key] for key in ("group", "names", "scope")}
        spec["versions"] = [{key: each[key] for key in ("name", "served", "storage")} | shared for each in versions]
        return obj | {"apiVersion": "apiextensions.k8s.io/v1", "spec": spec}
    return obj


def install_as_the_operator_did(plane, objects):
    """Create the objects under an `Eventing`, which owns the namespaced ones. Its successor is served as v1alpha1."""
    for kind in ("Eventing", "KnativeEventing"):
        plane.await_established(plane.apply(custom_kind("operator.knative.dev", kind, version="v1alpha1"), "lab"))
    plane.create(objects[0], OPERATOR)
    owner = plane.create(thing(OLD["apiVersion"], OLD["kind"], NAMESPACE, NAMESPACE, spec={}))
    reference = OLD | {
        "name": NAMESPACE,
        "uid": owner["metadata"]["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }
    for obj in objects[1:]:
        if "namespace" in obj["metadata"]:
            obj = obj | {"metadata": obj["metadata"] | {"ownerReferences": [reference]}}
        plane.create(obj, OPERATOR)
    plane.restart_controllers()  # so that the garbage collector knows the owners' kinds
    return owner
