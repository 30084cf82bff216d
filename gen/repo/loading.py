"""Loads everything that an environment is rendered from."""

from collections.abc import Iterator
from itertools import chain
from posixpath import dirname, join, normpath, relpath
from typing import Any

from gen import yaml
from gen.errors import InputError
from gen.kube.objects import dig, objects_in
from gen.kube.paths import find, with_value
from gen.model import names, parsing
from gen.model.app import AppSpec
from gen.model.lock import Lock
from gen.model.overlay import APPENDED, PATHS, Overlay
from gen.model.parsing import Layer
from gen.model.records import parse_records
from gen.model.saved_schemas import SavedSchemas
from gen.model.sources import Document, Sources, Template, Text
from gen.parallel import parallel_map
from gen.programs import builders
from gen.repo import shipped
from gen.repo.data_trees import load_catalog
from gen.repo.files import is_inside, walk
from gen.repo.project import Environment, Project

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")


def load_sources(environment: Environment) -> Sources:
    project = environment.project
    layers = list(_layers(environment, environment.overlay_path, ()))
    overlay = parsing.validate(Overlay, layers, APPENDED)
    apps = overlay.apps.values()
    patches = {each.path: _inside(environment, each.path) for app in apps for each in app.patches}
    directories = {name: _inside(environment, path) for name, app in overlay.apps.items() if (path := app.directory)}
    catalogs = {name: _inside(environment, each.path) for name, each in overlay.olm.catalogs.items()}
    return Sources(
        env=environment.name,
        overlay=overlay,
        lock=_lock(environment),
        adopted=tuple(_adopted(environment)),
        records={
            ref: record
            for path in _record_paths(environment)
            for ref, record in parse_records(project.read(path), path).items()
        },
        sync_templates=shipped.template_files(shipped.SYNC) | shipped.template_files(shipped.SYNC, project.root),
        templates={app.template: _template(project, app.template) for app in apps if app.template},
        patches={key: Text(path, project.read(path)) for key, path in patches.items()},
        built=tuple(
            document for name, path in directories.items() for document in _built(project, overlay, name, path)
        ),
        schemas=SavedSchemas.parse({path: project.read(path) for path in environment.schema_paths()}),
        catalogs=tuple(
            load_catalog(name, project.root / path, path, overlay.olm.catalogs[name].priority)
            for name, path in catalogs.items()
        ),
        other_paths=frozenset({*(layer.source for layer in layers), *directories.values(), *catalogs.values()}),
    )


def load_overlay(environment: Environment) -> Overlay:
    return parsing.validate(Overlay, list(_layers(environment, environment.overlay_path, ())), APPENDED)


def _lock(environment: Environment) -> Lock | None:
    project, path = environment.project, environment.lock_path
    return parsing.parse(Lock, project.read(path), path) if project.exists(path) else None


def _record_paths(environment: Environment) -> list[str]:
    return [
        path
        for path in walk(environment.project.root, f"{environment.state_directory}/adopted")
        if path.endswith(".jsonl")
    ]


def _layers(environment: Environment, path: str, above: tuple[str, ...]) -> Iterator[Layer]:
    """The overlay's bases, then itself. Each path in them is made relative to the environment's directory."""
    if path in above:
        raise InputError(f"{' extends '.join((*above, path))}", "Break the circle.")
    layer = Layer.of(environment.project.read(path), path)
    here, data = dirname(path), layer.data
    if isinstance(base := dig(data, "extends"), str):
        base = _inside(environment, relpath(join(here, base), environment.directory))
        is_directory = (environment.project.root / base).is_dir()
        yield from _layers(environment, f"{base}/overlay.yaml" if is_directory else base, (*above, path))
    for at, value in (found for pattern in PATHS for found in find(data, pattern)):
        if isinstance(value, str) and not value.startswith("/"):
            data = with_value(data, at, relpath(join(here, value), environment.directory))
    yield Layer(path, layer.text, data)


def _inside(environment: Environment, path: str) -> str:
    """From the project's root. What is outside the project could differ from one machine to the next."""
    root, result = environment.project.root, normpath(join(environment.directory, path))
    if "\0" in path or not is_inside(root, result) or result.startswith(("/", "..")):
        raise InputError(f"{environment.overlay_path}: {path!r} is outside the project", "Copy it into the project.")
    if not environment.project.exists(result):
        raise InputError(
            f"{environment.overlay_path}: there is no {result}", "A path is relative to the file that names it."
        )
    return result


def _adopted(environment: Environment) -> Iterator[Document]:
    directory = environment.adopted_directory

    def documents(path: str) -> list[Document]:
        app, _, rest = path.removeprefix(f"{directory}/").partition("/")
        if not rest:
            raise InputError(f"{path} is in no app", f"Move it to {directory}/APP/.")
        names.check_name(app, f"an app, in {directory}")
        found = yaml.load_all(environment.project.read(path), path)
        return [Document(app, path, obj) for line, document in found for obj in objects_in(document, f"{path}:{line}")]

    paths = [path for path in walk(environment.project.root, directory) if path.lower().endswith(MANIFEST_SUFFIXES)]
    return chain.from_iterable(parallel_map(documents, paths))


def _template(project: Project, name: str) -> Template:
    files = shipped.template_files(name, project.root)
    if not files:
        is_shipped = name in shipped.template_names()
        raise InputError(
            f"there is no templates/{name}",
            f"Copy it in with `gitops-gen init ENV --template {name}`."
            if is_shipped
            else "Write it, or correct the name.",
        )
    described = files.get("app.yaml")
    return Template(parsing.parse(AppSpec, described.text, described.path) if described else AppSpec(), files)


def _built(project: Project, overlay: Overlay, name: str, directory: str) -> Iterator[Document]:
    app = overlay.apps[name]
    if app.helm:
        objects: list[Any] = builders.from_helm(
            project.root, directory, app.helm.release_name or name, app.namespace or name, app.values
        )
    else:
        objects = builders.from_kustomize(project.root, directory)
    return (Document(name, directory, obj) for obj in objects)
