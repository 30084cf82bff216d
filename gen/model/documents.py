"""Kubernetes objects as the text of files."""

from gen import yaml
from gen.kube.key_order import in_order
from gen.kube.objects import Obj


def dump_object(obj: Obj) -> str:
    """A Kubernetes object in conventional key order, unless sops has signed the order that it has."""
    return yaml.dump(obj if "sops" in obj else in_order(obj))
