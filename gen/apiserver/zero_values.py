"""Says which null, zero and empty values the server stores.

The server reads an object into Go types. A field that is a pointer there keeps its zero. Any other field cannot tell
its zero from its absence, so the zero is dropped, or gets the default.

A field is named here by the end of its path, which starts with the kind. Lists are not named in it.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from gen.kube.objects import Obj


def _endings(*lines: str) -> tuple[str, ...]:
    return tuple(f".{name}" for line in lines for name in line.split())


# Numbers and booleans are pointers, but for these.
_PLAIN_NUMBERS = _endings(
    "hostIPC hostNetwork hostPID hostPort stdin stdinOnce tty readOnly",
    "initialDelaySeconds periodSeconds successThreshold failureThreshold",
    "livenessProbe.timeoutSeconds readinessProbe.timeoutSeconds startupProbe.timeoutSeconds",
    "chapAuthDiscovery chapAuthSession sslEnabled awsElasticBlockStore.partition gcePersistentDisk.partition",
    "paused minReadySeconds globalDefault insecureSkipTLSVerify",
    "publishNotReadyAddresses nodePort healthCheckNodePort targetPort port.number",
    "clusterScope matchingPrecedence queues handSize queueLengthLimit exactly.count firstAvailable.count",
    "preserveUnknownFields deprecated additionalPrinterColumns.priority nullable uniqueItems",
    "exclusiveMinimum exclusiveMaximum x-kubernetes-int-or-string x-kubernetes-embedded-resource",
)
_POINTERS_ALL_THE_SAME = _endings("volumes.csi.readOnly azureDisk.readOnly")
# Texts are no pointers, but for these.
_POINTER_TEXTS = _endings(
    "preemptionPolicy runtimeClassName hostnameOverride resourceClaimName resourceClaimTemplateName",
    "containers.restartPolicy initContainers.restartPolicy mountPropagation recursiveReadOnly stopSignal",
    "procMount localhostProfile fsGroupChangePolicy supplementalGroupsPolicy seLinuxChangePolicy",
    "gmsaCredentialSpec gmsaCredentialSpecName runAsUserName nodeAffinityPolicy nodeTaintsPolicy options.value",
    "volumes.csi.fsType local.fsType azureDisk.fsType azureDisk.kind cachingMode",
    "initiatorName secretNamespace endpointsNamespace",
    "PersistentVolumeClaim.spec.storageClassName volumeClaimTemplate.spec.storageClassName",
    "volumeClaimTemplates.spec.storageClassName volumeAttributesClassName volumeMode",
    "dataSource.apiGroup dataSourceRef.apiGroup dataSourceRef.namespace resource.apiGroup",
    "clusterTrustBundle.name clusterTrustBundle.signerName",
    "completionMode podReplacementPolicy managedBy timeZone onExitCodes.containerName succeededIndexes",
    "selectPolicy unhealthyPodEvictionPolicy",
    "appProtocol loadBalancerClass internalTrafficPolicy ipFamilyPolicy trafficDistribution",
    "addresses.nodeName notReadyAddresses.nodeName endpoints.nodeName endpoints.hostname endpoints.zone",
    "EndpointSlice.ports.protocol ingress.ports.protocol egress.ports.protocol ingressClassName pathType",
    "parameters.apiGroup parameters.scope parameters.namespace",
    "reclaimPolicy volumeBindingMode fsGroupPolicy matchAttribute distinctAttribute extendedResourceName",
    "failurePolicy matchPolicy sideEffects reinvocationPolicy clientConfig.url service.path parameterNotFoundAction",
    "rules.scope resourceRules.scope excludeResourceRules.scope reason",
    "deprecationWarning $ref labelSelectorPath x-kubernetes-list-type x-kubernetes-map-type",
)
# Validation tells these lists' emptiness from their absence, and refuses it. They are kept, so that our rules can too.
_REFUSED_WHEN_EMPTY = _endings(
    "spec.resources.claims scaleUp.policies scaleDown.policies volumeClaimTemplate.metadata.finalizers"
)
# Mappings whose keys are the user's. The server reads a null in one as the zero that is given here.
_TEXT_MAPS = _endings(
    "labels annotations matchLabels nodeSelector Service.spec.selector ReplicationController.spec.selector",
    "ConfigMap.data binaryData Secret.data StorageClass.parameters VolumeAttributesClass.parameters",
    "volumeAttributes flexVolume.options userAnnotations",
)
_QUANTITY_MAPS = _endings(
    "resources.limits resources.requests spec.overhead podFixed spec.capacity capacity.requests hard",
    "limits.min limits.max limits.default limits.defaultRequest maxLimitRequestRatio",
)
_SCHEMA_MAPS = _endings("properties patternProperties definitions dependencies")
# Fields that hold any JSON, which is stored as it is.
_VERBATIM = _endings("default example enum opaque.parameters")


def without_zeros(obj: Obj) -> Obj:
    """Return a copy of a built-in object without the null, zero and empty values that the server does not store."""
    return _in_struct(obj, f".{obj['kind']}")


def _in_struct(struct: Obj, place: str) -> Obj:
    kept = {}
    for key, value in struct.items():
        if not value and not _is_stored(place, key, type(value).__name__):
            continue
        if isinstance(value, dict):
            value = _in_mapping(value, f"{place}.{key}")
        elif isinstance(value, list):
            value = _in_list(value, f"{place}.{key}")
        kept[key] = value
    return kept


def _in_list(elements: Iterable[Any], place: str) -> list[Any]:
    return [_in_mapping(each, place) if isinstance(each, dict) else each for each in elements]


def _in_mapping(mapping: Obj, place: str) -> Obj:
    family = _family_of(place)
    if family is None:
        return _in_struct(mapping, place)
    if family is _VERBATIM:
        return mapping
    if family is _SCHEMA_MAPS:
        schemas: Obj = {key: {} if each is None else each for key, each in mapping.items()}
        return {key: _in_struct(each, ".schema") if isinstance(each, dict) else each for key, each in schemas.items()}
    zero = "0" if family is _QUANTITY_MAPS else ""
    return {key: zero if value is None else value for key, value in mapping.items()}


@lru_cache(maxsize=4096)
def _family_of(place: str) -> tuple[str, ...] | None:
    """Return the table that lists the mapping at this place, or None if it is a struct."""
    for family in (_TEXT_MAPS, _QUANTITY_MAPS, _SCHEMA_MAPS, _VERBATIM):
        if place.endswith(family):
            return family
    return None


@lru_cache(maxsize=4096)
def _is_stored(parent: str, key: str, zero: str) -> bool:
    """Say whether the server keeps the zero of the type with this name in a field."""
    place = f"{parent}.{key}"
    family = _family_of(place)
    if zero == "NoneType":
        return False
    if family is _VERBATIM:
        return key != "enum"
    if zero == "dict":
        return family is None
    if zero == "str":
        return place.endswith(_POINTER_TEXTS)
    if zero == "list":
        return place.endswith(_REFUSED_WHEN_EMPTY)
    return place.endswith(_POINTERS_ALL_THE_SAME) or not place.endswith(_PLAIN_NUMBERS)
