"""Takes an app's objects from a kustomization in the project, through the real `kustomize`."""

from pathlib import Path

from gen.kube.objects import Obj
from gen.model.documents import load_objects
from gen.programs import process


def build(root: Path, directory: str) -> list[Obj]:
    advice = f"Mend {directory}, or the values that the overlay gives it."
    text = process.run(["kustomize", "build", str(root / directory)], root, advice)
    return load_objects(text, f"the output of {directory}")
