"""Finds the directories that a kustomization builds on."""

from posixpath import join, normpath

from gen import yaml
from gen.kube.paths import find
from gen.repo.project import Project

_FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# Only these can name a directory. kustomize refuses a file that is outside the kustomization's own.
_LISTS = ("resources", "bases", "components", "generators", "transformers", "validators")


def with_bases(project: Project, directory: str) -> set[str]:
    """Return the directory and all those that it builds on, as paths from the project's root."""
    found = [directory]
    for current in found:  # which grows
        for path in filter(project.exists, (join(current, name) for name in _FILE_NAMES)):
            for _, kustomization in yaml.load_all(project.read(path), path, last_key_wins=True):
                entries = (entry for key in _LISTS for _, entry in find(kustomization, f"{key}[]"))
                bases = (
                    normpath(join(current, entry)) for entry in entries if isinstance(entry, str) and "\n" not in entry
                )
                found += [base for base in bases if base not in found and (project.root / base).is_dir()]
    return set(found)
