"""The node ports and cluster IPs that a Service pins. The server checks those fully only in a real write."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from gen.kube.kinds import SERVICE
from gen.kube.objects import Obj, Ref, dig
from gen.kube.paths import find
from gen.model.changes import Risk, RiskCode
from gen.model.manifest import Manifest
from gen.model.snapshot import Snapshot
from gen.words import short_list

# The real range is a flag of the API server, which no request reveals.
_DEFAULT_RANGE = range(30000, 32768)


class Allocations:
    def __init__(self, snapshot: Snapshot, manifests: Mapping[Ref, Manifest]) -> None:
        self._snapshot = snapshot
        self._manifests = manifests

    def risks(self, wanted: Obj) -> Iterator[Risk]:
        """Yield a refusal for each new pin that another Service has, or that is outside the node ports' range."""
        ref = Ref.of(wanted)
        if ref.kind != SERVICE:
            return
        for pin in sorted(_pins(wanted) - _pins(self._snapshot.objects.get(ref, {}))):
            if others := sorted(self._users[pin] - {ref}):
                yield Risk(RiskCode.INVALID, f"{pin} is also that of {short_list(others, 3)}, so the sync will fail")
        for port in self._new_unusual_ports(wanted):
            if not self._has_another_range:
                yield Risk(
                    RiskCode.INVALID,
                    f"node port {port} is outside {_DEFAULT_RANGE[0]}-{_DEFAULT_RANGE[-1]}, so the sync will fail, "
                    "unless the API server has another --service-node-port-range",
                )

    def why_unchecked(self, wanted: Obj) -> str:
        """Return what the server leaves unchecked when it accepts this object in a dry run, or an empty string."""
        ref = Ref.of(wanted)
        if ref.kind != SERVICE:
            return ""
        if ports := self._new_unusual_ports(wanted):
            return f"a dry run does not check that node port {ports[0]} is in the server's range"
        if addresses := _addresses(wanted) - _addresses(self._snapshot.objects.get(ref, {})):
            return f"a dry run does not check that the cluster IP {min(addresses)} is free"
        return ""

    @cached_property
    def _users(self) -> dict[str, set[Ref]]:
        """The Services that have each pin: as git has them, or else as the cluster does."""
        users: dict[str, set[Ref]] = defaultdict(set)
        in_git = {ref: manifest.obj for ref, manifest in self._manifests.items()}
        for ref, obj in {**self._snapshot.objects, **in_git}.items():
            if ref.kind == SERVICE:
                for pin in _pins(obj):
                    users[pin].add(ref)
        return users

    @cached_property
    def _has_another_range(self) -> bool:
        return any(_unusual_ports(obj) for ref, obj in self._snapshot.objects.items() if ref.kind == SERVICE)

    def _new_unusual_ports(self, wanted: Obj) -> list[int]:
        ref = Ref.of(wanted)
        if ref.kind != SERVICE:
            return []
        return sorted(_unusual_ports(wanted) - _unusual_ports(self._snapshot.objects.get(ref, {})))


def _pins(service: Obj) -> set[str]:
    ports = {f"node port {port}" for port in _node_ports(service)}
    return ports | {f"the cluster IP {address}" for address in _addresses(service)}


def _unusual_ports(service: Obj) -> set[int]:
    return {port for port in _node_ports(service) if port not in _DEFAULT_RANGE}


def _node_ports(service: Obj) -> set[int]:
    ports = [port for _, port in find(service, "spec.ports[].nodePort")]
    ports.append(dig(service, "spec", "healthCheckNodePort"))
    return {port for port in ports if isinstance(port, int) and port}


def _addresses(service: Obj) -> set[str]:
    addresses = [address for _, address in find(service, "spec.clusterIPs[]")]
    addresses.append(dig(service, "spec", "clusterIP"))
    return {address for address in addresses if isinstance(address, str) and address not in ("", "None")}
