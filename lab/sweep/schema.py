"""Finds every field of the kinds that people write, in a server's OpenAPI schemas."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gen.kube.objects import Obj
from lab.controlplane import ControlPlane

# In the order in which they are tried. Those that slow the whole server down come last.
KINDS = {
    "apps/v1": "Deployment StatefulSet DaemonSet ReplicaSet",
    "batch/v1": "Job CronJob",
    "v1": "Pod PodTemplate ReplicationController Service Endpoints ConfigMap Secret ServiceAccount Namespace "
    "PersistentVolume PersistentVolumeClaim ResourceQuota LimitRange",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "policy/v1": "PodDisruptionBudget",
    "discovery.k8s.io/v1": "EndpointSlice",
    "networking.k8s.io/v1": "Ingress IngressClass NetworkPolicy ServiceCIDR",
    "rbac.authorization.k8s.io/v1": "Role ClusterRole RoleBinding ClusterRoleBinding",
    "storage.k8s.io/v1": "StorageClass CSIDriver VolumeAttributesClass",
    "resource.k8s.io/v1": "DeviceClass ResourceClaim ResourceClaimTemplate",
    "node.k8s.io/v1": "RuntimeClass",
    "scheduling.k8s.io/v1": "PriorityClass",
    "flowcontrol.apiserver.k8s.io/v1": "FlowSchema PriorityLevelConfiguration",
    "admissionregistration.k8s.io/v1": "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding "
    "ValidatingWebhookConfiguration MutatingWebhookConfiguration",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
    "apiregistration.k8s.io/v1": "APIService",
}
_WRITTEN_METADATA = ("labels", "annotations", "finalizers")


class Site(NamedTuple):
    """One place of a field: the kind, and the names that lead to the field. Lists are not named."""

    api_version: str
    kind: str
    steps: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.kind} {'.'.join(self.steps)}"


@dataclass(frozen=True)
class Type:
    """A schema, with the short name of the Go type if it has one."""

    name: str
    schema: Obj
    definitions: Obj

    @property
    def fields(self) -> list[str]:
        return list(self.schema.get("properties", ()))

    @property
    def required(self) -> list[str]:
        return list(self.schema.get("required", ()))

    @property
    def is_list(self) -> bool:
        return self.schema.get("type") == "array"

    @property
    def element(self) -> "Type":
        """The type of a list's elements. Any other type is its own element."""
        return self._resolve(self.schema["items"]) if self.is_list else self

    def field(self, name: str) -> "Type":
        return self._resolve(self.schema["properties"][name])

    def _resolve(self, schema: Obj) -> "Type":
        for part in (schema, *schema.get("allOf", ())):
            if "$ref" in part:
                name = part["$ref"].rpartition("/")[2]
                return Type(name.rpartition(".")[2], self.definitions[name], self.definitions)
        return Type("", schema, self.definitions)


def read_types(plane: ControlPlane) -> dict[tuple[str, str], Type]:
    """Return the type of each of KINDS, by its apiVersion and name."""
    types = {}
    for api_version, names in KINDS.items():
        root = "apis" if "/" in api_version else "api"
        definitions = plane.request("GET", f"/openapi/v3/{root}/{api_version}")["components"]["schemas"]
        for kind in names.split():
            schema = next(each for name, each in definitions.items() if name.endswith(f".{kind}"))
            types[api_version, kind] = Type(kind, schema, definitions)
    return types


def sites_by_field(types: dict[tuple[str, str], Type]) -> dict[str, list[Site]]:
    """Return the places of each field, under a name such as `Service: ServicePort.port`.

    A field of a Go type counts once in each kind, wherever the kind uses the type. What is inside a pod counts once
    for all the kinds that hold one.
    """
    found = defaultdict(list)
    for (api_version, kind), root in types.items():
        for steps, owners in _walk(root, (), ()):
            is_shared = "PodSpec" in owners and (kind, owners[-1]) != ("Pod", "PodSpec")
            family = "pods" if is_shared else kind
            if steps[0] == "metadata":
                family = "any kind"
            owner = f"{owners[-2]}.metadata" if owners[-1] == "ObjectMeta" and len(steps) > 2 else owners[-1]
            found[f"{family}: {owner}.{steps[-1]}"].append(Site(api_version, kind, steps))
    return found


def _walk(
    owner: Type, steps: tuple[str, ...], owners: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Yield the steps to each field below this type, with the names of the types on the way."""
    if owner.name in owners or owner.name == "EphemeralContainer":  # which only a subresource can add
        return
    owners = (*owners, owner.name)
    for name in _written_fields(owner):
        if (*steps, name) != ("metadata",):
            yield (*steps, name), owners
        yield from _walk(owner.field(name).element, (*steps, name), owners)


def _written_fields(owner: Type) -> list[str]:
    if owner.name == "ObjectMeta":
        return list(_WRITTEN_METADATA)
    if "x-kubernetes-group-version-kind" in owner.schema:
        return [name for name in owner.fields if name not in ("apiVersion", "kind", "status")]
    return owner.fields
