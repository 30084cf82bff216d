"""What OperandRequests ask for, by way of their registries, and the annotations in which ODLM records it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gen.generators.operator_kinds import REGISTRY
from gen.kube.objects import Obj, Ref, dig
from gen.kube.paths import find
from gen.ownership.claims import Claim

ALL_NAMESPACES = "openshift-operators"
_KEYS = ("request", "operatorNamespace", "config")


@dataclass(frozen=True)
class Demand:
    """One operand of one request."""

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
        is_global = self.entry.get("installMode") == "cluster"
        return ALL_NAMESPACES if is_global else str(self.entry.get("namespace") or self.registry.namespace)

    @property
    def installs(self) -> bool:
        return self.entry.get("installMode") != "no-op"

    def accepts(self, channel: str) -> bool:
        return channel in (self.channel, *(self.entry.get("fallbackChannels") or ()))

    def claims(self, channel: str) -> tuple[Claim, Claim]:
        """Without all of these, a live ODLM may uninstall an operator that is still wanted."""
        values = (channel, self.namespace, self.entry.get("configName") or self.entry["name"])
        return (
            Claim(
                (self.request.namespace, self.request.name, self.entry["name"]), tuple(zip(_KEYS, values, strict=True))
            ),
            Claim((self.registry.namespace, self.registry.name), (("registry", "true"), ("config", "true"))),
        )

    def __str__(self) -> str:
        return f"{self.entry['name']} of {self.request}"


def operands(request: Ref, requests: Any) -> Iterator[tuple[Ref, str]]:
    """Each operand's registry and name. `requests` is the request's `spec.requests`."""
    for _, each in find({"requests": requests}, "requests[]"):
        registry = Ref(REGISTRY, dig(each, "registryNamespace") or request.namespace, str(dig(each, "registry")))
        yield from ((registry, str(dig(operand, "name"))) for _, operand in find(each, "operands[]"))


def demands(request: Ref, requests: Any, registries: Mapping[Ref, Any]) -> Iterator[Demand | str]:
    """Or, for an operand that cannot be had, why."""
    for registry, name in operands(request, requests):
        entry = next((each for each in registries.get(registry) or () if dig(each, "name") == name), None)
        if entry is None:
            lack = "has no such entry" if registry in registries else "is not known"
            yield f"{request} asks for {name}, but {registry} {lack}"
        elif entry.get("scope") != "public" and registry.namespace != request.namespace:
            yield f"{request} asks for {name}, which is private to the namespace of {registry}"
        elif not (entry.get("packageName") and isinstance(entry.get("channel"), str)):
            yield f"{name} of {registry} needs a packageName, and a channel that is text"
        elif not entry.get("userManaged"):
            yield Demand(request, registry, entry)


def keys_of(request: Ref, requests: Any) -> Iterator[str]:
    """Every annotation that ODLM may have written for a request, that of its releases before March 2023 included."""
    yield f"{request.namespace}.{request.name}/request"
    for _, name in operands(request, requests):
        yield from (f"{request.namespace}.{request.name}.{name}/{key}" for key in _KEYS)
