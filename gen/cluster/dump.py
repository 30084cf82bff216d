"""Reads the output of `kubectl get` in place of a cluster. A dump proves presence only."""

import sys
from pathlib import Path
from typing import Any

from gen import yaml
from gen.errors import InputError
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Obj, Ref, dig, objects_in
from gen.model.snapshot import Identity, Snapshot
from gen.repo.files import read_text

DUMP_LIMIT = 2 << 30
STANDARD_INPUT = Path("-")


def read_dump(path: Path) -> Snapshot:
    if path == STANDARD_INPUT:
        name, text = "standard input", sys.stdin.buffer.read().decode("utf-8-sig", errors="surrogateescape")
    else:
        name, text = str(path), read_text(path, str(path), DUMP_LIMIT)
    documents = yaml.load_all(text, name)
    if not documents:
        raise InputError(f"{name} is empty", "Make it with `kubectl get KINDS -o yaml --show-managed-fields`.")
    objects = {
        Ref.of(obj): _checked(obj, name)
        for line, document in documents
        for obj in objects_in(document, f"{name}:{line}")
    }
    system = objects.get(Ref(NAMESPACE, "", "kube-system"))
    return Snapshot(objects, Identity(uid=dig(system, "metadata", "uid")))


def _checked(obj: Obj, name: str) -> Obj:
    entries: Any = obj["metadata"].get("managedFields") or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(
            f"{name}: metadata.managedFields of {Ref.of(obj)} is not a list of mappings",
            "Pass the output of `kubectl get` unchanged.",
        )
    return obj
