"""Lays a rendering out as the files of `manifests/ENV/`."""

from collections.abc import Iterable

from gen import yaml
from gen.kube.objects import Obj
from gen.model import names
from gen.model.documents import dump_object
from gen.model.manifest import GENERATED, Manifest, Mapper, Rendering


def path_of(env: str, manifest: Manifest) -> str:
    return f"manifests/{env}/apps/{manifest.app}/{names.file_name(manifest.ref, manifest.app)}"


def output_files(rendering: Rendering, mapper: Mapper = map) -> dict[str, str]:
    """The text of each file, by its path from the project's root."""
    root = f"manifests/{rendering.env}"
    objects = {path_of(rendering.env, manifest): manifest.obj for manifest in rendering.manifests.values()}
    if rendering.has_repository:
        objects |= {f"{root}/sync/{names.file_name(ref, '')}": obj for ref, obj in rendering.sync.items()}
    listings: dict[str, list[str]] = {f"{root}/apps/{app}": [] for app in rendering.apps}
    for path in objects:
        directory, _, name = path.rpartition("/")
        listings.setdefault(directory, []).append(name)
    files = {
        path: GENERATED + text for path, text in zip(objects, mapper(dump_object, list(objects.values())), strict=True)
    }
    return files | {
        f"{directory}/kustomization.yaml": GENERATED + yaml.dump(_kustomization(listed))
        for directory, listed in listings.items()
    }


def _kustomization(files: Iterable[str]) -> Obj:
    return {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": sorted(files)}
