"""What OperandRequests ask for, by way of their registries, and the annotations in which ODLM records it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from gen.generators.operator_kinds import OPERAND_REGISTRY, OPERAND_REQUEST, OPERATOR_GROUP, SUBSCRIPTION
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import find
from gen.kube.shapes import Shape
from gen.ownership.claims import Claim

GLOBAL_NAMESPACE = "openshift-operators"
DO_NOT_UNINSTALL_LABEL = "operator.ibm.com/opreq-do-not-uninstall"
_REQUEST_KEYS = ("request", "operatorNamespace", "config")
# Two ways for an entry to say one thing. ODLM had `supportStatus` first, and then replaced it.
_KEEPS_ONLY = {"installMode": "no-op", "supportStatus": "maintained"}
_KNOWN_VALUES = {"installMode": ("namespace", "cluster", "no-op"), "supportStatus": ("continuous", "maintained")}

_ENTRY: Shape = {"namespace": str, "configName": str, "fallbackChannels": [str], "targetNamespaces": [str]}
# What this generator relies on in the objects that it reads. Their CRDs may have no schema.
SHAPES: dict[Kind, Shape] = {
    OPERAND_REGISTRY: {"spec": {"operators": [_ENTRY]}},
    OPERAND_REQUEST: {"spec": {"requests": [{"registryNamespace": str}]}},
    OPERATOR_GROUP: {"spec": {"targetNamespaces": [str]}},
    SUBSCRIPTION: {"spec": {"name": str, "channel": str}},
}


class Operand(NamedTuple):
    registry: Ref
    name: str


@dataclass(frozen=True)
class Demand:
    """One operand of one request, with its entry in the registry."""

    request: Ref
    registry: Ref
    entry: Obj

    @property
    def package(self) -> str:
        return str(self.entry["packageName"])

    @property
    def channel(self) -> str:
        return str(self.entry["channel"])

    @property
    def namespace(self) -> str:
        if self.entry.get("installMode") == "cluster":
            return GLOBAL_NAMESPACE
        return str(self.entry.get("namespace") or self.registry.namespace)

    @property
    def installs(self) -> bool:
        return self.why_no_install is None

    @property
    def why_no_install(self) -> str | None:
        """Why the entry only keeps an operator that is installed already, or None if it also installs one."""
        for key, value in _KEEPS_ONLY.items():
            if self.entry.get(key) == value:
                return f"its {key} is {value}"
        return None

    def unknown_values(self) -> Iterator[str]:
        """Yield a warning for each setting of the entry whose value means nothing to ODLM."""
        for key, known in _KNOWN_VALUES.items():
            if (value := self.entry.get(key)) and value not in known:
                yield (
                    f"{self.entry['name']} of {self.registry} has the unknown {key} {value!r}, which is ignored. "
                    f"Write one of: {', '.join(known)}."
                )

    def accepts(self, channel: str) -> bool:
        return channel in (self.channel, *(self.entry.get("fallbackChannels") or ()))

    def claims(self, channel: str) -> list[Claim]:
        """Return its claims on the Subscription. Without all of them, a live ODLM may uninstall the operator."""
        name = self.entry["name"]
        values = (channel, self.namespace, self.entry.get("configName") or name)
        return [
            Claim((self.request.namespace, self.request.name, name), tuple(zip(_REQUEST_KEYS, values, strict=True))),
            Claim((self.registry.namespace, self.registry.name), (("registry", "true"), ("config", "true"))),
        ]

    def __str__(self) -> str:
        return f"{self.entry['name']} of {self.request}"


class Demands(NamedTuple):
    met: list[Demand]
    unmet: list[str]  # why each of the other operands cannot be had


def operands_of(request: Ref, requests: Any) -> Iterator[Operand]:
    """Yield the operands that an OperandRequest asks for. `requests` is its `spec.requests`."""
    for _, asked in find({"requests": requests}, "requests[]"):
        namespace = dig(asked, "registryNamespace") or request.namespace
        registry = Ref(OPERAND_REGISTRY, namespace, str(dig(asked, "registry")))
        for _, operand in find(asked, "operands[]"):
            yield Operand(registry, str(dig(operand, "name")))


def demands_of(request: Ref, requests: Any, registries: Mapping[Ref, Any]) -> Demands:
    """Look up each operand of a request in its registry."""
    demands = Demands([], [])
    for registry, name in operands_of(request, requests):
        entries = [entry for entry in registries.get(registry) or () if dig(entry, "name") == name]
        if registry not in registries:
            demands.unmet.append(f"{request} asks for {name}, but {registry} is not known")
        elif not entries:
            demands.unmet.append(f"{request} asks for {name}, but {registry} has no such entry")
        elif entries[0].get("scope") != "public" and registry.namespace != request.namespace:
            demands.unmet.append(f"{request} asks for {name}, which is private to the namespace of {registry}")
        elif not (entries[0].get("packageName") and isinstance(entries[0].get("channel"), str)):
            demands.unmet.append(f"{name} of {registry} needs a packageName, and a channel that is text")
        elif not entries[0].get("userManaged"):
            demands.met.append(Demand(request, registry, entries[0]))
    return demands


def annotation_keys(request: Ref, requests: Any) -> Iterator[str]:
    """Yield every annotation that ODLM may have written for a request."""
    yield f"{request.namespace}.{request.name}/request"  # as its releases before March 2023 did
    for operand in operands_of(request, requests):
        for key in _REQUEST_KEYS:
            yield f"{request.namespace}.{request.name}.{operand.name}/{key}"
