"""Reads `KIND[.GROUP]/NAME` as kubectl does: in any case, singular, plural or short."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gen.errors import InputError
from gen.kube.objects import Kind, Ref
from gen.model.snapshot import Resource

# For when there is no server to ask.
_SHORT_NAMES = {
    "cj": "cronjob",
    "cm": "configmap",
    "crd": "customresourcedefinition",
    "deploy": "deployment",
    "ds": "daemonset",
    "ep": "endpoints",
    "hpa": "horizontalpodautoscaler",
    "ing": "ingress",
    "netpol": "networkpolicy",
    "ns": "namespace",
    "pdb": "poddisruptionbudget",
    "po": "pod",
    "pv": "persistentvolume",
    "pvc": "persistentvolumeclaim",
    "rs": "replicaset",
    "sa": "serviceaccount",
    "sc": "storageclass",
    "sts": "statefulset",
    "svc": "service",
}


@dataclass(frozen=True)
class ObjectName:
    """What a user typed to mean an object. The kind and the name may hold `*`."""

    kind: str
    group: str | None
    name: str

    @classmethod
    def parse(cls, text: str) -> "ObjectName":
        kind, _, name = text.partition("/")
        if not kind or not name or "/" in name:
            raise InputError(f"{text!r} does not name an object", "Write KIND/NAME, such as deployment/web.")
        word, dot, group = kind.lower().partition(".")
        return cls(_SHORT_NAMES.get(word, word), group if dot else None, name)

    def means_kind(self, kind: Kind, resources: Mapping[Kind, Resource] | None = None) -> bool:
        single = kind.name.lower()
        spellings = [single, f"{single}s", f"{single}es", f"{single.removesuffix('y')}ies"]
        if resources and kind in resources:
            spellings += [resources[kind].plural, *resources[kind].short_names]
        return self.group in (None, kind.group) and any(fnmatchcase(each, self.kind) for each in spellings)

    def means(self, ref: Ref, resources: Mapping[Kind, Resource] | None = None) -> bool:
        return (ref.name == self.name or fnmatchcase(ref.name, self.name)) and self.means_kind(ref.kind, resources)
