"""`diff`: the working tree's manifests against those at the merge base. It reads only the files that differ."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gen import yaml
from gen.apiserver.defaults import CrdSchemas
from gen.kube.objects import Obj, Ref, objects_in, owner_references
from gen.model import parsing
from gen.model.changes import Review
from gen.model.lock import Lock, Step
from gen.model.manifest import GENERATED
from gen.model.sources import Document
from gen.repo.git import Git
from gen.repo.history import Base
from gen.repo.loading import load_overlay
from gen.repo.project import Environment, Project
from gen.review.revisions import Revisions


def diff(envs: Sequence[str] = (), *, base: str | None = None, directory: Path = Path()) -> Review:
    """Compare these environments, or all. `base` defaults to the branch that the applier follows."""
    project = Project.find(directory)
    environments = project.environments(envs)
    since = Base.find(Git(project.root), base, "" if base else load_overlay(environments[0]).repo.branch)
    by_env: dict[str, list[str]] = defaultdict(list)
    for path in since.changed([each.output_directory for each in environments] if envs else ["manifests"]):
        if _app_of(path):
            by_env[path.split("/")[1]].append(path)
    changes = (
        change
        for env, paths in by_env.items()
        for change in _revisions(Environment(project, env), since, paths).changes()
    )
    return Review(f"Manifests against {since.name}", tuple(changes))


def _app_of(path: str) -> str | None:
    match path.split("/"):
        case [*_, "kustomization.yaml"]:
            return None
        case ["manifests", _, "apps", app, name] | ["manifests", _, "sync" as app, name] if name.endswith(".yaml"):
            return app
    return None


def _documents(texts: Mapping[str, str]) -> dict[Ref, Document]:
    return {
        Ref.of(obj): Document(app, path, obj)
        for path, text in texts.items()
        if (app := _app_of(path)) and text.lstrip("\ufeff").startswith(GENERATED.rstrip())
        for line, document in yaml.load_all(text, path)
        for obj in objects_in(document, f"{path}:{line}")
    }


def _revisions(environment: Environment, since: Base, paths: Sequence[str]) -> Revisions:
    project = environment.project
    before, after = (
        _documents(since.read(paths)),
        _documents({path: project.read(path) for path in paths if project.exists(path)}),
    )
    owned = since.holding("ownerReferences:", environment.output_directory) if before.keys() - after.keys() else []
    has_references = any(owner_references(each.obj) for each in after.values())
    locks = since.read([environment.lock_path]) if has_references else {}
    facts = [each for path, text in locks.items() for each in parsing.parse(Lock, text, path).owners.values()]
    return Revisions(
        environment.name,
        before,
        after,
        CrdSchemas(_crds(environment, {ref.kind.group for ref in after if not ref.kind.builtin})),
        [each.obj for each in _documents(since.read(owned)).values()],
        {each.previous.uid for each in facts if each.previous and (each.step or 0) >= Step.REMOVE},
    )


def _crds(environment: Environment, groups: set[str]) -> Iterator[Obj]:
    """They hold the defaults of custom kinds. A CRD's name ends in its group."""
    root = environment.project.root
    for file in (
        sorted(root.glob(f"{environment.output_directory}/apps/*/customresourcedefinition_*.yaml")) if groups else ()
    ):
        if any(file.stem.endswith(f".{group}") for group in groups):
            path = file.relative_to(root).as_posix()
            yield from (each.obj for each in _documents({path: environment.project.read(path)}).values())
