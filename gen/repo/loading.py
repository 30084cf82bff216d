"""Loads everything that an environment is rendered from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from posixpath import dirname, join, relpath
from secrets import token_hex

from gen import progress
from gen.errors import InputError
from gen.generators import GENERATORS
from gen.kube.objects import Ref, dig
from gen.model import layout, lock_file, names, parsing
from gen.model.app import AppSpec
from gen.model.capabilities import Capabilities
from gen.model.decisions import Decisions
from gen.model.documents import Document, TextFile, load_objects
from gen.model.lock import ClusterId, Lock
from gen.model.lock_file import LockFile
from gen.model.overlay import APPENDED, Overlay, relative_to
from gen.model.parsing import Layer
from gen.model.records import Record, parse_records
from gen.model.renaming import decisions_with_new_names, lock_with_new_names
from gen.model.saved_schemas import SavedSchemas
from gen.model.sources import Sources, Template
from gen.model.steps import Steps
from gen.parallel import parallel_map
from gen.programs import kustomize
from gen.repo import shipped
from gen.repo.disk import is_inside, is_present, link_targets, refuse_special_files
from gen.repo.kustomize_bases import with_bases
from gen.repo.project import Environment, Project
from gen.repo.stray_files import refuse_adopted_in_bases

_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")


def load_sources(environment: Environment, *, will_replace_lock: bool = False, with_charts: bool = True) -> Sources:
    """Read an environment's files, and run its charts and kustomizations.

    A caller that is about to write the lock anew says so, and may then have a merge conflict in it. One that is
    about to change what the charts are rendered from leaves them out, and calls `build_charts` itself.
    """
    sources = load_all_but_adopted(environment, will_replace_lock=will_replace_lock, with_charts=with_charts)
    records = load_records(environment)
    salt = min((record.salt for record in records.values() if record.salt), default=token_hex(8))
    paths = adopted_paths(environment)

    def read(path: str) -> list[Document]:
        return adopted_documents(environment, sources.overlay, path, environment.project.read(path))

    adopted = dict(zip(paths, parallel_map(read, paths, "Reading the adopted files"), strict=True))
    other_paths = sources.other_paths | link_targets(environment.project.root, paths)
    return replace(with_adopted(sources, adopted), records=records, salt=salt, other_paths=other_paths)


def load_all_but_adopted(
    environment: Environment, *, will_replace_lock: bool = False, with_charts: bool = True
) -> Sources:
    """Load the sources like `load_sources`, but without the adopted files and their records."""
    project = environment.project
    layers = list(_layers(environment, environment.layout.overlay, ()))
    overlay = parsing.parse_layers(Overlay, layers, APPENDED)
    apps = overlay.apps
    patches = {patch.path: environment.resolve(patch.path) for app in apps.values() for patch in app.patches}
    directories = {name: environment.resolve(app.kustomize) for name, app in apps.items() if app.kustomize}
    bases = {base for path in directories.values() for base in with_bases(project, path)}
    for path in sorted({*bases, *_chart_paths(environment, overlay)}):
        refuse_special_files(project.root, path)
    built = [
        Document(name, path, obj)
        for name, path in progress.counted("Running kustomize", directories.items())
        for obj in kustomize.build(project.root, path)
    ]
    outside = {base for base in bases if not is_inside(project.root, base)}
    stored_lock = _lock(environment, will_replace_lock)
    certificate = _certificate(environment, overlay)
    other_paths = {*(layer.source for layer in layers), *(bases - outside), certificate} - {""}
    sources = Sources(
        env=environment.name,
        overlay=overlay,
        overlay_text=layers[-1].text,
        overlay_bases=tuple(layers[:-1]),
        lock=lock_with_new_names(stored_lock.lock, overlay.new_names) if stored_lock.lock else None,
        decisions=decisions_with_new_names(_decisions(environment, overlay, stored_lock), overlay.new_names),
        steps=_steps(environment),
        certificate=certificate,
        sync_templates=_sync_templates(project),
        templates={app.template: _template(project, app.template) for app in apps.values() if app.template},
        patches={listed_as: TextFile(path, project.read(path)) for listed_as, path in patches.items()},
        built=tuple(built),
        capabilities=_capabilities(environment),
        schemas=SavedSchemas.parse(
            {path: project.read(path) for path in environment.schema_paths()}, environment.layout
        ),
        other_paths=frozenset(other_paths),
        outside_paths=frozenset(outside),
    )
    sources = _load_releases(project, sources)
    sources = _load_generators_data(environment, sources)
    sources = replace(sources, other_paths=sources.other_paths | link_targets(project.root, sources.paths()))
    refuse_adopted_in_bases(project, sources, _MANIFEST_SUFFIXES)
    if with_charts and overlay.charts:
        from gen.repo.building import build_charts  # slow to import

        return build_charts(environment, sources)
    return sources


def load_overlay(environment: Environment) -> Overlay:
    return parsing.parse_layers(Overlay, list(_layers(environment, environment.layout.overlay, ())), APPENDED)


def load_cluster_id(environment: Environment) -> ClusterId:
    return (_lock(environment, will_replace=True).lock or Lock()).cluster


def _is_stored(project: Project, path: str) -> bool:
    """Say whether a file is there. A broken link counts, so that reading it fails and its facts do not vanish."""
    return project.exists(path) or (path not in project.unsaved and is_present(project.root, path))


def _layers(environment: Environment, path: str, extended_by: tuple[str, ...]) -> Iterator[Layer]:
    """Yield an overlay's bases, then itself. Each path in them is made relative to the environment's directory."""
    if path in extended_by:
        raise InputError(" extends ".join((*extended_by, path)), "Break the circle.")
    layer = Layer.of(environment.project.read(path), path)

    base = dig(layer.data, "extends")
    if isinstance(base, str):
        base = environment.resolve(relpath(join(dirname(path), base), environment.layout.directory))
        if environment.project.is_directory(base):
            base = join(base, layout.OVERLAY_FILE)
        yield from _layers(environment, base, (*extended_by, path))
    yield relative_to(layer, environment.layout.directory)


def _chart_paths(environment: Environment, overlay: Overlay) -> list[str]:
    if not overlay.charts:
        return []
    from gen.repo.chart_store import path_of_chart  # slow to import

    return [path_of_chart(environment, chart) for chart in overlay.charts.values()]


def _certificate(environment: Environment, overlay: Overlay) -> str:
    if overlay.sealing is None:
        return ""
    path = environment.resolve(overlay.sealing.cert, "`kubeseal --fetch-cert` prints the certificate.")
    environment.project.read(path)  # which names the cause if it cannot be read
    return path


def _lock(environment: Environment, will_replace: bool) -> LockFile:
    project, path = environment.project, environment.layout.lock
    if not _is_stored(project, path):
        return LockFile(None, Decisions())
    if will_replace:
        return lock_file.parse_lock_to_replace(project.read(path), path)
    return lock_file.parse_lock(project.read(path), path)


def _decisions(environment: Environment, overlay: Overlay, stored_lock: LockFile) -> Decisions:
    project, path = environment.project, environment.layout.decisions
    text = project.read(path) if _is_stored(project, path) else ""
    if text.strip():
        decisions = Decisions.parse(text, path)
        decisions.check_names(overlay, stored_lock.lock or Lock(), path)
        return decisions.merged_over(stored_lock.decisions)
    if stored_lock.needs_decisions_file:
        raise InputError(
            f"{path} is missing or empty, but {environment.layout.lock} was written with it",
            "Restore it from git. To give up its decisions, write only `version: 1` in it.",
        )
    return stored_lock.decisions


def _steps(environment: Environment) -> Steps:
    project, path = environment.project, environment.layout.steps
    return Steps.parse(project.read(path), path) if _is_stored(project, path) else Steps()


def load_records(environment: Environment) -> dict[Ref, Record]:
    records: dict[Ref, Record] = {}
    for path in environment.record_paths():
        records |= parse_records(environment.project.read(path), path)
    return records


def adopted_paths(environment: Environment) -> list[str]:
    paths = environment.project.walk(environment.layout.adopted)
    return [path for path in paths if path.lower().endswith(_MANIFEST_SUFFIXES)]


def adopted_documents(environment: Environment, overlay: Overlay, path: str, text: str) -> list[Document]:
    """Return the objects of an adopted file. Those under an app's old name count as the new app's."""
    directory = environment.layout.adopted
    app, is_in_app, _ = path.removeprefix(f"{directory}/").partition("/")
    if not is_in_app:
        raise InputError(f"{path} is in no app", f"Move it to {directory}/APP/.")
    names.check_name(app, f"an app, in {directory}")
    app = overlay.new_names.get(app, app)
    return [Document(app, path, obj) for obj in load_objects(text, path)]


def with_adopted(sources: Sources, by_path: Mapping[str, Sequence[Document]]) -> Sources:
    """Return the sources with the objects of these adopted files."""
    paths = sorted(by_path)
    return replace(
        sources,
        adopted=tuple(document for path in paths for document in by_path[path]),
        empty_files=tuple(path for path in paths if not by_path[path]),
    )


def _sync_templates(project: Project) -> Mapping[str, TextFile]:
    """Return the templates of the applier's objects. The project's own take precedence."""
    return shipped.template_files(layout.SYNC_TEMPLATE) | project.template_files(layout.SYNC_TEMPLATE)


def _template(project: Project, name: str) -> Template:
    files = project.template_files(name)
    if not files:
        advice = "Write it, or correct the name."
        if name in shipped.template_names():
            advice = f"Copy it in with `gitops-gen init ENV --template {name}`."
        raise InputError(f"there is no {layout.template_directory(name)}", advice)
    spec_file = files.get(layout.TEMPLATE_SPEC_FILE)
    if spec_file is None:
        return Template(AppSpec(), files)
    return Template(parsing.parse(AppSpec, spec_file.text, spec_file.path), files)


def _load_releases(project: Project, sources: Sources) -> Sources:
    """Read the release files of every version, since `adopt` may yet find that another one is installed."""
    releases: dict[str, dict[str, list[TextFile]]] = {}
    for name in sorted(set(filter(None, map(sources.release_files_of, sources.overlay.apps)))):
        releases[name] = {}
        for path in project.walk(layout.release_directory(name)):
            version = layout.release_version(path)
            if version and path.lower().endswith(_MANIFEST_SUFFIXES):
                releases[name].setdefault(version, []).append(TextFile(path, project.read(path)))
    return replace(sources, releases=releases)


def _capabilities(environment: Environment) -> Capabilities | None:
    project, path = environment.project, environment.layout.capabilities
    return Capabilities.parse(project.read(path), path) if _is_stored(project, path) else None


def _load_generators_data(environment: Environment, sources: Sources) -> Sources:
    for generator in GENERATORS:
        paths = {name: environment.resolve(path) for name, path in generator.data_paths(sources.overlay).items()}
        if paths:
            from gen.repo.data_trees import read_tree  # slow to import

            data = {name: read_tree(environment.project.root / path, path) for name, path in paths.items()}
            sources = replace(generator.load(sources, data), other_paths=sources.other_paths.union(paths.values()))
    return sources
