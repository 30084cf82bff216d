"""Reads and writes the files of `state/held/`."""

from collections.abc import Collection, Mapping

from gen.kube.objects import Ref
from gen.model import layout
from gen.model.held_fields import Held, held_files, parse_held
from gen.repo.files import Changes
from gen.repo.project import Environment


def read_held(environment: Environment, refs: Collection[Ref]) -> dict[Ref, Held]:
    """Return what the last read of the cluster showed of these objects."""
    project = environment.project
    found: dict[Ref, Held] = {}
    for path in sorted({environment.layout.held_file(namespace) for namespace in {ref.namespace for ref in refs}}):
        if project.exists(path):
            found |= parse_held(project.read(path), path, refs)
    return found


def held_changes(environment: Environment, in_git: Collection[Ref], seen: Mapping[Ref, Held]) -> Changes:
    """Return what brings the files up to date. An object that was not seen keeps its line."""
    project = environment.project
    held = {**read_held(environment, {ref for ref in in_git if ref not in seen}), **seen}
    files = held_files({ref: managers for ref, managers in held.items() if managers}, environment.layout)
    present = [path for path in project.walk(environment.layout.held) if path.endswith(layout.RECORDS_SUFFIX)]
    return {**project.differing(files), **dict.fromkeys(path for path in present if path not in files)}
