"""Rules for one container."""

from collections.abc import Iterator

from gen.apiserver.quantities import parse_quantity
from gen.apiserver.rules import formats
from gen.apiserver.rules.language import (
    Enum,
    Fault,
    Fields,
    Required,
    at_most_one,
    between,
    exactly_one,
    forbidden,
    matches,
    refuse,
    union,
    unique,
    unless,
    value_is,
    when,
    when_set,
)
from gen.apiserver.rules.volume_rules import RESOURCE_REFERENCE, field_reference
from gen.kube.objects import Obj, dig


def _requests_fit_limits(resources: Obj) -> Iterator[Fault]:
    limits = resources.get("limits", {})
    for name, written in resources.get("requests", {}).items():
        request, limit = parse_quantity(written), parse_quantity(limits.get(name))
        if _is_extended(name) or name.startswith("hugepages-"):  # these cannot be overcommitted
            if request != limit:
                yield Fault(("requests", name), "needs a limit of the same amount")
        elif request is not None and limit is not None and request > limit:
            yield Fault(("requests", name), "would be above its limit")


def _is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource


def _counts_whole_devices(resources: Obj) -> Iterator[Fault]:
    for name, limit in resources.get("limits", {}).items():
        if _is_extended(name) and (parse_quantity(limit) or 0) % 1:
            yield Fault(("limits", name), "should be a whole number")


def _has_only_huge_pages(resources: Obj) -> bool:
    names = {*resources.get("limits", ()), *resources.get("requests", ())}
    return any(name.startswith("hugepages-") for name in names) and names.isdisjoint({"cpu", "memory"})


RESOURCES = Fields(
    _requests_fit_limits,
    _counts_whole_devices,
    refuse("", "needs cpu or memory beside huge pages", _has_only_huge_pages),
    limits=formats.RESOURCE_LIST,
    requests=formats.RESOURCE_LIST,
    claims=Fields(Required("name"), request=formats.DNS_LABEL),
)

_ID = between(0, (1 << 31) - 1)
# What the security contexts of a pod and of a container both have.
SECURITY_CONTEXT = Fields(
    runAsUser=_ID,
    runAsGroup=_ID,
    seccompProfile=Fields(
        refuse("localhostProfile", "is required", lambda it: it.get("type") == "Localhost" and len(it) == 1),
        unless("type", "Localhost", refuse("localhostProfile", "is not allowed", lambda it: "localhostProfile" in it)),
        Required("type"),
        type=Enum("Localhost RuntimeDefault Unconfined"),
        localhostProfile=formats.RELATIVE_PATH,
    ),
    appArmorProfile=Fields(union("type", Localhost="localhostProfile", RuntimeDefault="", Unconfined="")),
    windowsOptions=Fields(
        gmsaCredentialSpecName=formats.SUBDOMAIN,
        gmsaCredentialSpec=formats.NOT_EMPTY,
        runAsUserName=matches(r'([^\\]+\\)?(?![. ]+$)[^"/\\:;|=,+*?<>@\[\]]{1,104}', "a Windows user name"),
    ),
)
_OWN_SECURITY_CONTEXT = Fields(
    SECURITY_CONTEXT,
    when(
        "allowPrivilegeEscalation",
        "false",
        refuse("privileged", "cannot be true", lambda it: it.get("privileged")),
        refuse(
            "capabilities.add",
            "cannot have CAP_SYS_ADMIN",
            lambda it: "CAP_SYS_ADMIN" in (dig(it, "capabilities", "add") or ()),
        ),
    ),
    procMount=Enum("Default Unmasked"),
)

_HANDLER = Fields(
    exec=Fields(Required("command")),
    httpGet=Fields(
        Required("port"),
        port=formats.PORT_OR_NAME,
        scheme=Enum("HTTP HTTPS"),
        httpHeaders=Fields(Required("name"), name=matches("[-A-Za-z0-9]+", "letters, digits and hyphens")),
    ),
    tcpSocket=Fields(Required("port"), port=formats.PORT_OR_NAME),
)
_PROBE = Fields(
    exactly_one("exec grpc httpGet tcpSocket"),
    _HANDLER,
    grpc=Fields(Required("port"), port=formats.PORT),
    initialDelaySeconds=formats.NOT_NEGATIVE,
    timeoutSeconds=formats.NOT_NEGATIVE,
    periodSeconds=formats.NOT_NEGATIVE,
    successThreshold=formats.NOT_NEGATIVE,
    failureThreshold=formats.NOT_NEGATIVE,
    terminationGracePeriodSeconds=formats.POSITIVE,
)
_FATAL_PROBE = Fields(_PROBE, successThreshold=value_is(lambda count: count == 1, "1"))
_HOOK = Fields(exactly_one("exec httpGet sleep tcpSocket"), _HANDLER, sleep=Fields(seconds=formats.NOT_NEGATIVE))

_VARIABLE_NAME = matches("[ -<>-~]+", "printable ASCII without =")
_OBJECT = Fields(Required("name"), name=formats.SUBDOMAIN)
_KEY = Fields(_OBJECT, Required("key"), key=formats.DATA_KEY)
_VARIABLE = Fields(
    Required("name"),
    at_most_one("value valueFrom"),
    name=_VARIABLE_NAME,
    valueFrom=Fields(
        exactly_one("configMapKeyRef secretKeyRef fieldRef resourceFieldRef fileKeyRef"),
        configMapKeyRef=_KEY,
        secretKeyRef=_KEY,
        fieldRef=field_reference(
            "spec.nodeName spec.host spec.serviceAccountName status.hostIP status.hostIPs status.podIP status.podIPs"
        ),
        resourceFieldRef=RESOURCE_REFERENCE,
        fileKeyRef=Fields(
            Required("key path volumeName"), key=_VARIABLE_NAME, volumeName=formats.DNS_LABEL, path=formats.NO_BACKSTEPS
        ),
    ),
)
_MOUNT = Fields(
    Required("name mountPath"),
    at_most_one("subPath subPathExpr"),
    when(
        "recursiveReadOnly",
        "Enabled IfPossible",
        Required("readOnly"),
        Fields(mountPropagation=Enum("None")),
    ),
    subPath=formats.RELATIVE_PATH,
    subPathExpr=formats.RELATIVE_PATH,
    mountPropagation=Enum("None HostToContainer Bidirectional"),
    recursiveReadOnly=Enum("Disabled IfPossible Enabled"),
)


def _mounts_a_device(container: Obj) -> bool:
    """Say whether a container has one volume, or one path, both as a mount and as a device."""
    mounts = container.get("volumeMounts", ())
    return any(
        mount.get("name") == device.get("name") or mount.get("mountPath") == device.get("devicePath")
        for device in container.get("volumeDevices", ())
        for mount in mounts
    )


CONTAINER = Fields(
    Required("name image"),
    when_set("restartPolicyRules", Required("restartPolicy")),
    unique("ports", "name"),
    unique("volumeDevices", "name"),
    unique("resizePolicy", "resourceName"),
    refuse("volumeDevices", "would share a name or a path with volumeMounts", _mounts_a_device),
    unless(
        "securityContext.privileged",
        "true",
        Fields(volumeMounts=Fields(mountPropagation=matches("(?!Bidirectional).*", "other than Bidirectional"))),
    ),
    name=formats.DNS_LABEL,
    imagePullPolicy=Enum("Always IfNotPresent Never"),
    terminationMessagePolicy=Enum("File FallbackToLogsOnError"),
    restartPolicy=Enum("Always", newer="Never OnFailure"),
    restartPolicyRules=Fields(
        Required("action exitCodes.operator"),
        action=Enum("Restart", newer="RestartAllContainers"),
        exitCodes=Fields(unique("values"), operator=Enum("In NotIn")),
    ),
    ports=Fields(
        Required("containerPort"),
        name=formats.PORT_NAME,
        containerPort=formats.PORT,
        hostPort=formats.PORT,
        protocol=formats.PROTOCOL,
    ),
    env=_VARIABLE,
    envFrom=Fields(
        exactly_one("configMapRef secretRef"), prefix=_VARIABLE_NAME, configMapRef=_OBJECT, secretRef=_OBJECT
    ),
    resources=RESOURCES,
    resizePolicy=Fields(
        Required("resourceName restartPolicy"),
        resourceName=Enum("cpu memory"),
        restartPolicy=Enum("NotRequired RestartContainer"),
    ),
    volumeMounts=_MOUNT,
    volumeDevices=Fields(Required("name devicePath"), devicePath=formats.NO_BACKSTEPS),
    livenessProbe=_FATAL_PROBE,
    startupProbe=_FATAL_PROBE,
    readinessProbe=Fields(_PROBE, forbidden("terminationGracePeriodSeconds")),
    lifecycle=Fields(postStart=_HOOK, preStop=_HOOK),
    securityContext=_OWN_SECURITY_CONTEXT,
)
INIT_CONTAINER = Fields(
    CONTAINER, unless("restartPolicy", "Always", forbidden("lifecycle livenessProbe readinessProbe startupProbe"))
)
