"""Rules for a pod's spec, and for how its containers fit into it."""

from collections.abc import Iterator
from typing import Any

from gen.apiserver import naming_rules
from gen.apiserver.quantities import parse_quantity
from gen.apiserver.rules import formats
from gen.apiserver.rules.container_rules import CONTAINER, INIT_CONTAINER, RESOURCES, SECURITY_CONTEXT
from gen.apiserver.rules.language import (
    Enum,
    Fault,
    Fields,
    Required,
    at_most,
    between,
    entries,
    exactly_one,
    forbidden,
    matches,
    provided,
    refuse,
    unique,
    unless,
    when,
    when_set,
)
from gen.apiserver.rules.volume_rules import VOLUME
from gen.kube.kinds import CONTAINER_LISTS
from gen.kube.objects import Obj, dig
from gen.kube.paths import Path, find


def _in_containers(spec: Obj, pattern: str) -> list[tuple[Path, Any]]:
    return [found for name in CONTAINER_LISTS for found in find(spec, f"{name}[].{pattern}")]


def _references_resolve(spec: Obj) -> Iterator[Fault]:
    volumes = {volume.get("name"): volume for volume in spec.get("volumes", ())}
    for pattern in ("volumeMounts[].name", "volumeDevices[].name", "env[].valueFrom.fileKeyRef.volumeName"):
        for path, name in _in_containers(spec, pattern):
            if name not in volumes:
                yield Fault(path, "would name no volume of the pod")
            elif "volumeDevices" in path and volumes[name].keys().isdisjoint({"persistentVolumeClaim", "ephemeral"}):
                yield Fault(path, "should name a volume that is a claim")
    claims = {claim.get("name") for claim in spec.get("resourceClaims", ())}
    for path, name in _in_containers(spec, "resources.claims[].name"):
        if name not in claims:
            yield Fault(path, "would name none of the pod's resourceClaims")


def _containers_do_not_clash(spec: Obj) -> Iterator[Fault]:
    names = [name for _, name in _in_containers(spec, "name")]
    if len(set(names)) < len(names):
        yield Fault(("containers",), "would have the same name twice, counting initContainers")
    ports = [port for _, port in find(spec, "containers[].ports[]") if "hostPort" in port]
    if len({(port["hostPort"], port.get("protocol"), port.get("hostIP")) for port in ports}) < len(ports):
        yield Fault(("containers",), "would have the same hostPort twice")


def _containers_fit_pod(spec: Obj) -> Iterator[Fault]:
    for path, port in find(spec, "containers[].ports[]"):
        if spec.get("hostNetwork") and port.get("hostPort") not in (None, port.get("containerPort")):
            yield Fault((*path, "hostPort"), "should equal containerPort when hostNetwork is true")
    for path, seconds in _in_containers(spec, "lifecycle.*.sleep.seconds"):
        if seconds > spec["terminationGracePeriodSeconds"]:
            yield Fault(path, "should be at most terminationGracePeriodSeconds")
    for path, mount in _in_containers(spec, "securityContext.procMount"):
        if mount == "Unmasked" and spec.get("hostUsers") is not False:
            yield Fault(path, "needs hostUsers to be false")
    for path, policy in _in_containers(spec, "resizePolicy[].restartPolicy"):
        if policy == "RestartContainer" and spec.get("restartPolicy") == "Never":
            yield Fault(path, "should be NotRequired when the pod's restartPolicy is Never")
    for path, _ in _in_containers(spec, "lifecycle.stopSignal"):
        if "os" not in spec:
            yield Fault(path, "needs the pod's os.name")
    for path, _ in _in_containers(spec, "volumeDevices"):
        if spec.get("hostUsers") is False:
            yield Fault(path, "is not allowed when hostUsers is false")


def _host_processes_agree(spec: Obj) -> Iterator[Fault]:
    steps = ("securityContext", "windowsOptions", "hostProcess")
    of_pod = dig(spec, *steps)
    own = [dig(container, *steps) for name in CONTAINER_LISTS for container in spec.get(name, ())]
    effective = {bool(of_pod if each is None else each) for each in own}
    if len(effective if of_pod is None else effective | {of_pod}) > 1:
        yield Fault((), "should have the same hostProcess for the pod and all its containers")
    elif any(effective) and not spec.get("hostNetwork"):
        yield Fault(("hostNetwork",), "should be true for hostProcess containers")


def _containers_fit_resources(spec: Obj) -> Iterator[Fault]:
    for name, request in (dig(spec, "resources", "requests") or {}).items():
        requests = (dig(container, "resources", "requests", name) for container in spec.get("containers", ()))
        if sum(parse_quantity(each) or 0 for each in requests) > (parse_quantity(request) or 0):
            yield Fault(("resources", "requests", name), "would be below the containers' requests")
    for name, limit in (dig(spec, "resources", "limits") or {}).items():
        limits = (dig(container, "resources", "limits", name) for container in spec.get("containers", ()))
        if any((parse_quantity(each) or 0) > (parse_quantity(limit) or 0) for each in limits):
            yield Fault(("resources", "limits", name), "would be below a container's limit")


_WEIGHT = between(1, 100)
_LABEL_KEYS = Fields(when_set("matchLabelKeys", Required("labelSelector")), matchLabelKeys=formats.QUALIFIED_NAME)
_AFFINITY_TERM = Fields(
    Required("topologyKey"),
    _LABEL_KEYS,
    when_set("mismatchLabelKeys", Required("labelSelector")),
    refuse(
        "matchLabelKeys",
        "would share a key with mismatchLabelKeys",
        lambda it: set(it.get("matchLabelKeys", ())) & set(it.get("mismatchLabelKeys", ())),
    ),
    topologyKey=formats.QUALIFIED_NAME,
    labelSelector=formats.LABEL_SELECTOR,
    namespaceSelector=formats.LABEL_SELECTOR,
    namespaces=formats.DNS_LABEL,
    mismatchLabelKeys=formats.QUALIFIED_NAME,
)
_POD_AFFINITY = Fields(
    requiredDuringSchedulingIgnoredDuringExecution=_AFFINITY_TERM,
    preferredDuringSchedulingIgnoredDuringExecution=Fields(
        Required("weight podAffinityTerm"), weight=_WEIGHT, podAffinityTerm=_AFFINITY_TERM
    ),
)
_AFFINITY = Fields(
    nodeAffinity=Fields(
        requiredDuringSchedulingIgnoredDuringExecution=formats.NODE_SELECTOR,
        preferredDuringSchedulingIgnoredDuringExecution=Fields(
            Required("weight"), weight=_WEIGHT, preference=formats.PREFERRED_NODE_SELECTOR_TERM
        ),
    ),
    podAffinity=_POD_AFFINITY,
    podAntiAffinity=_POD_AFFINITY,
)
_SPREAD = Fields(
    Required("maxSkew topologyKey whenUnsatisfiable"),
    _LABEL_KEYS,
    unless("whenUnsatisfiable", "DoNotSchedule", forbidden("minDomains")),
    maxSkew=formats.POSITIVE,
    minDomains=formats.POSITIVE,
    whenUnsatisfiable=Enum("DoNotSchedule ScheduleAnyway"),
    nodeAffinityPolicy=Enum("Honor Ignore"),
    nodeTaintsPolicy=Enum("Honor Ignore"),
    labelSelector=formats.LABEL_SELECTOR,
)
_GROUP_ID = between(0, (1 << 31) - 1)
_SYSCTL_PART = "[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_SECURITY_CONTEXT = Fields(
    SECURITY_CONTEXT,
    unique("sysctls", "name"),
    fsGroup=_GROUP_ID,
    supplementalGroups=_GROUP_ID,
    fsGroupChangePolicy=Enum("Always OnRootMismatch"),
    supplementalGroupsPolicy=Enum("Merge Strict"),
    seLinuxChangePolicy=Enum("Recursive", newer="MountOption"),
    sysctls=Fields(
        Required("name"), name=matches(f"({_SYSCTL_PART}[./])*{_SYSCTL_PART}", "such as net.core.somaxconn")
    ),
)
_DNS = Fields(
    at_most(3, "nameservers"),
    at_most(32, "searches"),
    nameservers=formats.ADDRESS,
    searches=matches(r"\.|(_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?(\.|$))+", "a domain name in lower case"),
    options=Fields(Required("name")),
)
_NOT_ON_WINDOWS = "seLinuxOptions seccompProfile appArmorProfile runAsUser runAsGroup"
_WINDOWS_CONTAINER = Fields(
    securityContext=Fields(
        forbidden(
            f"{_NOT_ON_WINDOWS} capabilities readOnlyRootFilesystem privileged allowPrivilegeEscalation procMount"
        )
    )
)
_WINDOWS = Fields(
    forbidden("hostPID hostIPC hostUsers shareProcessNamespace resources"),
    securityContext=Fields(forbidden(f"{_NOT_ON_WINDOWS} fsGroup fsGroupChangePolicy sysctls supplementalGroups")),
    containers=_WINDOWS_CONTAINER,
    initContainers=_WINDOWS_CONTAINER,
)
_NO_WINDOWS_OPTIONS = Fields(forbidden("securityContext.windowsOptions"))
_LINUX = Fields(_NO_WINDOWS_OPTIONS, containers=_NO_WINDOWS_OPTIONS, initContainers=_NO_WINDOWS_OPTIONS)
_POD_RESOURCE = entries(matches("cpu|memory|hugepages-.+", "cpu, memory or huge pages"))

POD_SPEC = Fields(
    Required("containers"),
    when("dnsPolicy", "None", Required("dnsConfig.nameservers")),
    when("shareProcessNamespace", "true", forbidden("hostPID")),
    when("hostUsers", "false", forbidden("hostNetwork hostPID hostIPC")),
    when("os.name", "windows", _WINDOWS),
    when("os.name", "linux", _LINUX),
    provided(lambda it: "resources" in it, "in a pod with resources of its own", _containers_fit_resources),
    _references_resolve,
    _containers_do_not_clash,
    _containers_fit_pod,
    _host_processes_agree,
    containers=CONTAINER,
    initContainers=INIT_CONTAINER,
    volumes=VOLUME,
    activeDeadlineSeconds=formats.POSITIVE,
    affinity=_AFFINITY,
    dnsConfig=_DNS,
    dnsPolicy=Enum("ClusterFirst ClusterFirstWithHostNet Default None"),
    hostAliases=Fields(Required("ip"), ip=formats.ADDRESS, hostnames=formats.SUBDOMAIN),
    hostname=formats.DNS_LABEL,
    hostnameOverride=matches(rf"(?=.{{1,64}}$){naming_rules.SUBDOMAIN}", "a host name of at most 64 characters"),
    subdomain=formats.DNS_LABEL,
    nodeName=formats.SUBDOMAIN,
    nodeSelector=formats.LABELS,
    os=Fields(Required("name"), name=Enum("linux windows")),
    overhead=formats.RESOURCE_LIST,
    preemptionPolicy=Enum("Never PreemptLowerPriority"),
    priorityClassName=formats.SUBDOMAIN,
    readinessGates=Fields(Required("conditionType"), conditionType=formats.QUALIFIED_NAME),
    resourceClaims=Fields(
        Required("name"),
        exactly_one("resourceClaimName resourceClaimTemplateName"),
        name=formats.DNS_LABEL,
        resourceClaimName=formats.SUBDOMAIN,
        resourceClaimTemplateName=formats.SUBDOMAIN,
    ),
    resources=Fields(
        RESOURCES,
        refuse("claims", "is not allowed", lambda it: "claims" in it),
        limits=_POD_RESOURCE,
        requests=_POD_RESOURCE,
    ),
    restartPolicy=Enum("Always OnFailure Never"),
    runtimeClassName=formats.SUBDOMAIN,
    schedulingGates=Fields(Required("name"), name=formats.QUALIFIED_NAME),
    securityContext=_SECURITY_CONTEXT,
    serviceAccountName=formats.SUBDOMAIN,
    tolerations=formats.TOLERATION,
    topologySpreadConstraints=_SPREAD,
)
POD_TEMPLATE = Fields(Required("spec"), forbidden("spec.ephemeralContainers"), metadata=formats.METADATA, spec=POD_SPEC)
