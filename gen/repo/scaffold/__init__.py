"""The files that `init` starts a repository with. It never overwrites one."""

import json
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from gen.model.layout import MANIFESTS

MARK = "# Started by gitops-gen"
WORKFLOWS = tuple(f".github/workflows/gitops-{name}.yaml" for name in ("review", "drift"))
# Where each goes, and where instead if that is somebody else's.
_MAKEFILE = ("Makefile", "gitops-gen.mk")
_ATTRIBUTES = (".gitattributes", f"{MANIFESTS}/.gitattributes")
PATHS = (*_MAKEFILE, *_ATTRIBUTES, *WORKFLOWS)


def is_ours(path: Path) -> bool:
    return path.is_file() and MARK.encode() in path.read_bytes()


def project_files(root: Path) -> dict[str, str]:
    wanted = {}
    if place := _free_place(root, _MAKEFILE):
        wanted[place] = _text("Makefile")
    if place := _free_place(root, _ATTRIBUTES):
        pattern = f"{MANIFESTS}/**" if place == _ATTRIBUTES[0] else "*"
        wanted[place] = f"{MARK}.\n{pattern} linguist-generated\n"
    return wanted


def github_files(top: Path, directory: str) -> dict[str, str]:
    """Return the workflows that are missing, by their paths from the repository's top. `directory` is the project's."""
    texts = {path: _text(path.rpartition("/")[2]) for path in WORKFLOWS if not (top / path).exists()}
    return {
        path: text.replace("@VERSION@", version("gitops-gen")).replace("@DIRECTORY@", json.dumps(directory))
        for path, text in texts.items()
    }


def _free_place(root: Path, places: tuple[str, ...]) -> str | None:
    """Return the first of these paths that is free, or None if one of them has our file already."""
    if any(is_ours(root / place) for place in places):
        return None
    return next((place for place in places if not (root / place).exists()), None)


def _text(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
