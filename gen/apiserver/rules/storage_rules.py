"""Rules for the kinds that hold data, and for those that describe storage."""

from gen.apiserver import naming_rules
from gen.apiserver.rules import formats
from gen.apiserver.rules.language import (
    Enum,
    Fields,
    Required,
    Rule,
    at_least,
    at_most_one,
    between,
    entries,
    matches,
    refuse,
    unique,
    when,
    when_set,
    with_spec,
)
from gen.apiserver.rules.volume_rules import ACCESS_MODES, CLAIM_SPEC, SHARED_SOURCES
from gen.kube.objects import Obj

_MOST_DATA = 1 << 20
_SECRET_REFERENCE = Fields(Required("name namespace"), name=formats.SUBDOMAIN, namespace=formats.DNS_LABEL)
_SECRET_IN_A_NAMESPACE = Fields(secretRef=Fields(Required("namespace")))
_SOURCES: dict[str, Rule] = SHARED_SOURCES | {
    "azureFile": Fields(SHARED_SOURCES["azureFile"], secretNamespace=formats.NOT_EMPTY),
    "cinder": Fields(SHARED_SOURCES["cinder"], _SECRET_IN_A_NAMESPACE),
    "csi": Fields(
        Required("driver volumeHandle"),
        driver=formats.DRIVER,
        controllerExpandSecretRef=_SECRET_REFERENCE,
        controllerPublishSecretRef=_SECRET_REFERENCE,
        nodeExpandSecretRef=_SECRET_REFERENCE,
        nodePublishSecretRef=_SECRET_REFERENCE,
    ),
    "glusterfs": Fields(SHARED_SOURCES["glusterfs"], endpointsNamespace=formats.DNS_LABEL),
    "local": Fields(Required("path"), path=formats.NO_BACKSTEPS),
    "storageos": Fields(SHARED_SOURCES["storageos"], _SECRET_IN_A_NAMESPACE),
}
VOLUME_SOURCES = " ".join(sorted(_SOURCES))
_VOLUME = Fields(
    ACCESS_MODES,
    Required("capacity.storage"),
    refuse("", "needs a source, such as csi", lambda it: it.keys().isdisjoint(_SOURCES)),
    at_most_one(VOLUME_SOURCES),
    when_set("local", Required("nodeAffinity")),
    when_set("volumeAttributesClassName", Required("csi")),
    capacity=entries(Enum("storage"), formats.POSITIVE_QUANTITY),
    persistentVolumeReclaimPolicy=Enum("Retain Delete Recycle"),
    nodeAffinity=Fields(Required("required"), required=formats.NODE_SELECTOR),
    volumeAttributesClassName=formats.NOT_EMPTY,
    **_SOURCES,
)
_PROVISIONER = matches(f"(?i){naming_rules.LABEL_KEY}", "a name such as disk.example.com")
_STORAGE_CLASS = Fields(
    Required("provisioner"),
    unique("allowedTopologies"),
    provisioner=_PROVISIONER,
    parameters=entries(formats.NOT_EMPTY),
    reclaimPolicy=Enum("Retain Delete"),
    volumeBindingMode=Enum("Immediate WaitForFirstConsumer"),
    allowedTopologies=Fields(
        Required("matchLabelExpressions"),
        unique("matchLabelExpressions", "key"),
        matchLabelExpressions=Fields(Required("key values"), unique("values"), key=formats.QUALIFIED_NAME),
    ),
)
_CSI_DRIVER = Fields(
    refuse(
        "tokenRequests",
        "would have the same audience twice",
        lambda it: len({each.get("audience") for each in it["tokenRequests"]}) < len(it["tokenRequests"]),
    ),
    when_set("serviceAccountTokenInSecrets", Required("tokenRequests")),
    nodeAllocatableUpdatePeriodSeconds=at_least(10),
    fsGroupPolicy=Enum("None File ReadWriteOnceWithFSType"),
    volumeLifecycleModes=Enum("Persistent Ephemeral"),
    tokenRequests=Fields(expirationSeconds=between(600, 1 << 32)),
)


def _is_too_large(obj: Obj) -> bool:
    texts, encoded = obj.get("data", {}), obj.get("binaryData", {})
    size = sum(len(text.encode(errors="replace")) for text in texts.values())
    return size + sum(len(text.rstrip("=")) * 3 // 4 for text in encoded.values()) > _MOST_DATA


def _needs_keys(*keys: str) -> Rule:
    return refuse("data", f"needs {' and '.join(keys)}", lambda it: not it.get("data", {}).keys() >= set(keys))


# A Secret's values may be ciphertext here, so no rule reads them.
_SECRET = Fields(
    when("type", "kubernetes.io/tls", _needs_keys("tls.crt", "tls.key")),
    when("type", "kubernetes.io/dockerconfigjson", _needs_keys(".dockerconfigjson")),
    when("type", "kubernetes.io/dockercfg", _needs_keys(".dockercfg")),
    when("type", "kubernetes.io/ssh-auth", _needs_keys("ssh-privatekey")),
    when(
        "type",
        "kubernetes.io/basic-auth",
        refuse(
            "data", "needs username or password", lambda it: not it.get("data", {}).keys() & {"username", "password"}
        ),
    ),
)
_CONFIG_MAP = Fields(
    refuse("data", "should be at most 1 MiB in all", _is_too_large),
    refuse("binaryData", "would share a key with data", lambda it: it["data"].keys() & it["binaryData"].keys()),
    binaryData=entries(values=formats.BASE64),
)

RULES = {
    "CSIDriver": Fields(spec=_CSI_DRIVER),
    "ConfigMap": _CONFIG_MAP,
    "PersistentVolume": with_spec(_VOLUME),
    "PersistentVolumeClaim": with_spec(CLAIM_SPEC),
    "Secret": _SECRET,
    "StorageClass": _STORAGE_CLASS,
    "VolumeAttributesClass": Fields(
        Required("driverName parameters"),
        driverName=_PROVISIONER,
        parameters=entries(formats.NOT_EMPTY, formats.NOT_EMPTY),
    ),
}
