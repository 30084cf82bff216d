"""Rules for the sources of volumes, in pods and in PersistentVolumes, and for claims."""

from gen.apiserver import naming_rules
from gen.apiserver.rules import formats
from gen.apiserver.rules.language import (
    Enum,
    Fields,
    Required,
    Rule,
    all_of,
    at_least_one,
    at_most_one,
    between,
    entries,
    exactly_one,
    matches,
    provided,
    refuse,
    when,
    when_set,
)
from gen.kube.objects import Obj, dig
from gen.kube.paths import find

_MODE = between(0, 0o777)
_FILE_PATH = all_of(formats.RELATIVE_PATH, matches(r"(?s)(?!\.\.).*", "a path that does not start with .."))
_PARTITION = between(0, 255)
_NAMED = Fields(Required("name"))
_ISCSI_NAME = matches(
    r"iqn.*\.\d{4}-\d\d\.[A-Za-z0-9.-]+:[^,;*&$|\s]+|eui.[A-Za-z0-9]{16}|naa.[A-Za-z0-9]{32}", "an iSCSI name"
)
_METADATA_ENTRY = r"metadata\.(labels|annotations)\['[\w./-]+'\]"


def field_reference(paths: str) -> Fields:
    """Return the rules for a `fieldRef` that may name these fields, or one label or annotation."""
    pattern = "|".join([*paths.split(), "metadata.name", "metadata.namespace", "metadata.uid", _METADATA_ENTRY])
    return Fields(
        Required("fieldPath"), apiVersion=Enum("v1"), fieldPath=matches(pattern, "a field that pods can read")
    )


RESOURCE_REFERENCE = Fields(
    Required("resource"),
    when("resource", "limits.cpu requests.cpu", Fields(divisor=Enum("0 1m 1"))),
    provided(
        lambda it: not it.get("resource", "").endswith("cpu"),
        "for a size",
        Fields(divisor=Enum("0 1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei")),
    ),
    resource=matches(r"(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)", "such as limits.cpu"),
)
ACCESS_MODES = Fields(
    Required("accessModes"),
    refuse(
        "accessModes",
        "should have nothing beside ReadWriteOncePod",
        lambda it: "ReadWriteOncePod" in it.get("accessModes", ()) and len(set(it["accessModes"])) > 1,
    ),
    accessModes=Enum("ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod"),
    volumeMode=Enum("Block Filesystem"),
    storageClassName=formats.SUBDOMAIN_OR_EMPTY,
    volumeAttributesClassName=formats.SUBDOMAIN_OR_EMPTY,
)
_DATA_SOURCE = Fields(
    Required("kind name"),
    provided(lambda it: not it.get("apiGroup"), "without an apiGroup", Fields(kind=Enum("PersistentVolumeClaim"))),
    apiGroup=formats.SUBDOMAIN_OR_EMPTY,
)
CLAIM_SPEC = Fields(
    ACCESS_MODES,
    Required("resources.requests.storage"),
    resources=Fields(requests=Fields(storage=formats.POSITIVE_QUANTITY)),
    selector=formats.LABEL_SELECTOR,
    dataSource=_DATA_SOURCE,
    dataSourceRef=Fields(_DATA_SOURCE, namespace=matches(f"|{naming_rules.DNS_LABEL}", "a namespace")),
)

# The sources that pods and PersistentVolumes both have.
SHARED_SOURCES: dict[str, Rule] = {
    "awsElasticBlockStore": Fields(Required("volumeID"), partition=_PARTITION),
    "azureDisk": Fields(
        Required("diskName diskURI"),
        when("kind", "Managed", Fields(diskURI=matches("/subscriptions/.*", "a path in /subscriptions/"))),
        when("kind", "Shared Dedicated", Fields(diskURI=matches("https://.*", "an https URL"))),
        cachingMode=Enum("None ReadOnly ReadWrite"),
        kind=Enum("Shared Dedicated Managed"),
    ),
    "azureFile": Fields(Required("secretName shareName")),
    "cephfs": Fields(Required("monitors")),
    "cinder": Fields(Required("volumeID"), secretRef=_NAMED),
    "fc": Fields(exactly_one("targetWWNs wwids"), when_set("targetWWNs", Required("lun"), Fields(lun=_PARTITION))),
    "flexVolume": Fields(
        Required("driver"), options=entries(matches(r"(?!(.*\.)?(kubernetes|k8s)\.io(/|$)).*", "outside kubernetes.io"))
    ),
    "flocker": Fields(exactly_one("datasetName datasetUUID"), datasetName=matches("[^/]*", "free of /")),
    "gcePersistentDisk": Fields(Required("pdName"), partition=_PARTITION),
    "glusterfs": Fields(Required("endpoints path")),
    "hostPath": Fields(
        Required("path"),
        path=formats.NO_BACKSTEPS,
        type=matches(
            "|Directory|DirectoryOrCreate|File|FileOrCreate|Socket|CharDevice|BlockDevice", "a type such as Directory"
        ),
    ),
    "iscsi": Fields(
        Required("targetPortal iqn"),
        when("chapAuthDiscovery", "true", Required("secretRef")),
        when("chapAuthSession", "true", Required("secretRef")),
        iqn=_ISCSI_NAME,
        initiatorName=_ISCSI_NAME,
        lun=_PARTITION,
    ),
    "nfs": Fields(Required("server path"), path=matches("/.*", "an absolute path")),
    "photonPersistentDisk": Fields(Required("pdID")),
    "portworxVolume": Fields(Required("volumeID")),
    "quobyte": Fields(
        Required("registry volume"),
        registry=matches(r"[^,]*:[^,]*(,[^,]*:[^,]*)*", "pairs of host:port"),
        tenant=matches(".{0,64}", "at most 64 characters"),
    ),
    "rbd": Fields(Required("monitors image")),
    "scaleIO": Fields(Required("gateway system volumeName")),
    "storageos": Fields(
        Required("volumeName"), volumeName=formats.DNS_LABEL, volumeNamespace=formats.DNS_LABEL, secretRef=_NAMED
    ),
    "vsphereVolume": Fields(Required("volumePath")),
}


def _has_path_twice(projected: Obj) -> bool:
    paths = [path for _, path in find(projected, "sources[].*.items[].path")]
    return len(set(paths)) < len(paths)


_KEY_FILES = Fields(items=Fields(Required("key path"), path=_FILE_PATH, mode=_MODE))
_POD_FILES = Fields(
    items=Fields(
        Required("path"),
        exactly_one("fieldRef resourceFieldRef"),
        path=_FILE_PATH,
        mode=_MODE,
        fieldRef=field_reference("metadata.labels metadata.annotations"),
        resourceFieldRef=Fields(RESOURCE_REFERENCE, Required("containerName")),
    )
)
_PROJECTION = Fields(
    refuse("", "would have more than one source", lambda it: len(it) > 1),
    configMap=Fields(_NAMED, _KEY_FILES),
    secret=Fields(_NAMED, _KEY_FILES),
    downwardAPI=_POD_FILES,
    clusterTrustBundle=Fields(
        Required("path"),
        exactly_one("name signerName"),
        at_most_one("name labelSelector"),
        path=_FILE_PATH,
        name=matches(rf"(.+:)?{naming_rules.SUBDOMAIN}", "the name of a ClusterTrustBundle"),
        signerName=formats.DOMAIN_AND_PATH,
        labelSelector=formats.LABEL_SELECTOR,
    ),
    podCertificate=Fields(
        Required("signerName keyType"),
        at_least_one("credentialBundlePath keyPath certificateChainPath"),
        signerName=formats.DOMAIN_AND_PATH,
        keyType=Enum("RSA3072 RSA4096 ECDSAP256 ECDSAP384 ECDSAP521 ED25519"),
        maxExpirationSeconds=between(3600, 91 * 24 * 3600),
        credentialBundlePath=_FILE_PATH,
        keyPath=_FILE_PATH,
        certificateChainPath=_FILE_PATH,
    ),
    serviceAccountToken=Fields(Required("path"), path=_FILE_PATH, expirationSeconds=between(600, 1 << 32)),
)
_POD_SOURCES: dict[str, Rule] = SHARED_SOURCES | {
    "configMap": Fields(_NAMED, _KEY_FILES, defaultMode=_MODE),
    "csi": Fields(
        Required("driver"), driver=formats.DRIVER, nodePublishSecretRef=Fields(_NAMED, name=formats.SUBDOMAIN)
    ),
    "downwardAPI": Fields(_POD_FILES, defaultMode=_MODE),
    "emptyDir": Fields(sizeLimit=formats.QUANTITY),
    "ephemeral": Fields(
        Required("volumeClaimTemplate.spec"),
        volumeClaimTemplate=Fields(
            refuse(
                "metadata",
                "should have only labels and annotations",
                lambda it: set(dig(it, "metadata") or ()) - {"labels", "annotations"},
            ),
            metadata=formats.METADATA,
            spec=CLAIM_SPEC,
        ),
    ),
    "gitRepo": Fields(Required("repository"), directory=formats.RELATIVE_PATH),
    "image": Fields(pullPolicy=Enum("Always IfNotPresent Never")),
    "persistentVolumeClaim": Fields(Required("claimName")),
    "projected": Fields(
        refuse("sources", "would have the same path twice", _has_path_twice), defaultMode=_MODE, sources=_PROJECTION
    ),
    "secret": Fields(Required("secretName"), _KEY_FILES, defaultMode=_MODE),
}
VOLUME = Fields(Required("name"), at_most_one(" ".join(sorted(_POD_SOURCES))), name=formats.DNS_LABEL, **_POD_SOURCES)
