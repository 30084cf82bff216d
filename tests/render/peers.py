"""Runs many patches or image overrides through our renderer and through the real kustomize."""

import json
import subprocess

from gen import yaml
from gen.model.documents import TextFile
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.matching import Match
from gen.render.patches import read_patches


def patched(obj, patch, header=""):
    """The object after we have applied a patch, which may be YAML text."""
    text = header + (patch if isinstance(patch, str) else yaml.dump(patch))
    [document] = read_patches(TextFile("patch.yaml", text), Match(name="*"))
    return document.apply(Manifest.of("shop", Origin(OriginKind.ADOPTED, "object.yaml"), obj)).obj


def kustomize(directory, objects, **settings):
    """What kustomize makes of objects that each have a name of their own, in the order given."""
    (directory / "objects.yaml").write_text("---\n".join(map(yaml.dump, objects)))
    (directory / "kustomization.yaml").write_text(json.dumps({"resources": ["objects.yaml"], **settings}))
    result = subprocess.run(["kustomize", "build", directory], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    built = {obj["metadata"]["name"]: obj for _, obj in yaml.load_all(result.stdout, "the build")}
    return [built[obj["metadata"]["name"]] for obj in objects]


def patched_by_kustomize(directory, cases):
    """What kustomize makes of each pair of an object and its patch."""
    entries = []
    for obj, patch in cases:
        target = {"target": {"name": obj["metadata"]["name"]}} if isinstance(patch, list) else {}
        entries.append({"patch": yaml.dump(patch), **target})
    return kustomize(directory, [obj for obj, _ in cases], patches=entries)


def patched_by_kubectl(directory, obj, patch):
    (directory / "object.json").write_text(json.dumps(obj))
    command = ["kubectl", "patch", "--local", "-f", directory / "object.json", "-o", "json", "-p", json.dumps(patch)]
    return json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
