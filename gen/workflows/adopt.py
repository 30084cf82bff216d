"""`adopt`: write what people made in a cluster to git, then render it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from gen.adopt import notes
from gen.adopt.hotfixes import record_of
from gen.adopt.onto_templates import Lifting
from gen.adopt.refresh import Refresh
from gen.adopt.request import read_request
from gen.adopt.selection import ObjectFilter, Request, Taken
from gen.cluster.access import Access, View, viewing
from gen.errors import InputError
from gen.kube.objects import Ref
from gen.kube.selectors import Selector
from gen.model import names
from gen.model.changes import Review
from gen.model.documents import dump_object
from gen.model.manifest import Rendering
from gen.model.object_name import ObjectName
from gen.model.reasons import Reason
from gen.model.snapshot import Gap, Snapshot
from gen.model.sources import Document, Sources
from gen.observe.facts import lock_to_keep
from gen.observe.observation import with_facts, with_parts, with_schemas
from gen.parallel import parallel_map
from gen.programs import encryption
from gen.render import pipeline
from gen.repo import files
from gen.repo.loading import load_sources
from gen.repo.project import Environment, Project
from gen.review.next_sync import Planner
from gen.workflows.plan import were_ours
from gen.workflows.render import Build, Rendered, build


@dataclass(frozen=True)
class Adopted:
    env: str
    cluster: str
    taken: Mapping[Ref, Document]
    onto_templates: Mapping[Ref, str]  # with the patch that holds what differed, if anything did
    lifted: Mapping[str, Mapping[str, object]]  # the values that went into the overlay, by app
    already_in_git: frozenset[Ref]
    left_out: Mapping[Ref, Reason]
    refreshed: Mapping[Ref, tuple[str, ...]]  # the fields that came back from the cluster
    conflicts: Mapping[Ref, tuple[str, ...]]
    secrets: Mapping[Ref, tuple[Ref, ...]]  # not in git, with what needs them
    helm_releases: tuple[tuple[str, str], ...]  # by namespace and name: those that still hold adopted objects
    unread: tuple[Gap, ...]
    warnings: tuple[str, ...]
    rendered: Rendered
    verdict: Review  # the plan for what was read
    predicts_removals: bool
    has_encrypted: bool  # whose values the verdict does not compare


def adopt(
    env: str,
    *,
    namespaces: Sequence[str] = (),
    all_namespaces: bool = False,
    selector: str = "",
    refresh: bool = False,
    restore: Sequence[str] = (),
    new_cluster: bool = False,
    dry_run: bool = False,
    access: Access = Access(),
    directory: Path = Path(),
) -> Adopted:
    """Adopt what is not in git yet. With no namespace given: the context's, or all of a dump.

    With `refresh`, also merge live changes into what is. That defaults to the namespaces that are in git.
    """
    if namespaces and all_namespaces:
        raise InputError("-n and -A contradict each other", "Give one of them.")
    namespaces, restore = names.as_list(namespaces), names.as_list(restore)
    wanted_back, label_selector = [ObjectName.parse(text) for text in restore], Selector.parse(selector)
    environment = Project.find(directory).environment(env)
    with nullcontext() if dry_run else files.exclusive(environment.project.root):
        sources = load_sources(environment)
        draft = pipeline.render(sources, draft=True)
        with viewing(sources, access, any_cluster=new_cluster) as view:
            request, snapshot = read_request(
                sources,
                draft,
                view,
                namespaces=namespaces,
                everything=all_namespaces,
                selector=label_selector,
                refresh=refresh,
            )
            sources = replace(sources, lock=lock_to_keep(sources.lock, snapshot, new_cluster))
            adoption = _Adoption(environment, sources, draft, snapshot, request, wanted_back)
            if refresh:
                adoption.refresh(is_narrowed=bool(namespaces or selector))
            result = adoption.build(view)
        if not dry_run:
            scope = [
                *(f"--namespace={name}" for name in sorted(namespaces)),
                "--all-namespaces" if all_namespaces else None,
                f"--selector={selector}" if selector else None,
                "--refresh" if refresh else None,
                *(f"--restore={name}" for name in sorted(restore)),
                f"--from={access.dump}" if access.dump else None,
            ]
            files.save(environment.project.root, adoption.changes(result), ["adopt", env, *filter(None, scope)])
    return adoption.report(result, view.description)


class _Adoption:
    """Adopts onto templates first, since what they render is then in git. Plain files take what is left."""

    def __init__(
        self,
        environment: Environment,
        sources: Sources,
        draft: Rendering,
        snapshot: Snapshot,
        request: Request,
        wanted_back: Sequence[ObjectName],
    ) -> None:
        self._environment, self._before, self._snapshot = environment, sources, snapshot
        self._judge = ObjectFilter(snapshot, sources)
        self._lifting = Lifting(environment, with_parts(sources, snapshot), snapshot, self._judge)
        if sources.depends_on_facts:
            self._lifting.sources = with_facts(self._lifting.sources, snapshot)
            self._lifting.run()
            draft = pipeline.render(self._lifting.sources, draft=True)
        self._sources = sources = self._lifting.sources
        # A previous owner that only the lock remembers is still to get its file.
        self._apps = {ref: each.app for ref, each in draft.manifests.items() if each.origin != sources.lock_path}
        deleted = _still_deleted(sources.records.keys() - self._apps.keys(), wanted_back)
        self._selection = self._judge.select(request, self._apps, deleted, parallel_map)
        self._taken = _placed(self._selection.taken, environment)
        self._refresh = Refresh(environment, sources, draft, snapshot, self._judge)

    def refresh(self, *, is_narrowed: bool) -> None:
        """A cluster-scoped object that is in git needs no namespace to serve."""
        live = self._apps.keys() & self._snapshot.objects.keys()
        self._refresh.run(ref for ref in live if ref in self._selection.in_git or not (ref.namespace or is_narrowed))

    def build(self, view: View) -> Build:
        sources, snapshot, schema = self._sources, self._snapshot, self._judge.cleaner.schema
        adopted = (
            *(self._refresh.documents.get(Ref.of(each.obj), each) for each in sources.adopted),
            *self._taken.values(),
        )
        objects = {Ref.of(document.obj): document.obj for document in adopted}
        # A file without a record was added by hand, or by a run that was cut off.
        unrecorded = [*self._taken, *(self._selection.in_git & objects.keys()) - sources.records.keys()]
        made = parallel_map(
            lambda ref: record_of(objects[ref], snapshot.objects[ref], schema(objects[ref])), unrecorded
        )
        records = {**sources.records, **dict(zip(unrecorded, made, strict=True)), **self._refresh.records}
        sources = with_facts(replace(sources, adopted=adopted, records=records), snapshot)
        rendering = pipeline.render(sources)
        return build(self._environment, with_schemas(sources, rendering, snapshot, view), rendering)

    def changes(self, result: Build) -> files.Changes:
        """In an order that is safe to cut off: patches before the overlay that lists them, and files before records."""
        documents, project = list(self._taken.values()), self._environment.project
        texts = parallel_map(dump_object, [document.obj for document in documents])
        edits = {**self._lifting.files, **self._refresh.files}
        order = sorted(edits, key=lambda path: (edits[path] is None, path == result.sources.overlay_path))
        return {
            **{document.path: text for document, text in zip(documents, texts, strict=True)},
            **{path: (text := edits[path]) and project.with_its_line_ends(path, text) for path in order},
            **self._environment.state_changes(result.sources),
            **result.changes,
        }

    def report(self, result: Build, cluster: str) -> Adopted:
        selection, snapshot = self._selection, self._snapshot
        rendered = {ref: manifest.obj for ref, manifest in result.rendering.manifests.items()}
        encrypted = dict.fromkeys(ref for ref, obj in rendered.items() if "sops" in obj)
        was_ours = were_ours(self._environment, result.sources)
        planner = Planner(result.rendering, snapshot, self._judge.cleaner.clean, encrypted, was_ours, self._taken)
        doubts = notes.doubts(self._before, selection, snapshot, rendered)
        return Adopted(
            env=self._environment.name,
            cluster=cluster,
            taken=self._taken,
            onto_templates=self._lifting.adopted,
            lifted=self._lifting.values,
            already_in_git=selection.in_git - self._lifting.adopted.keys(),
            left_out=selection.left_out,
            refreshed=self._refresh.taken,
            conflicts=self._refresh.conflicts,
            secrets=notes.secret_users(selection, rendered),
            helm_releases=notes.helm_releases(selection, snapshot),
            unread=snapshot.gaps,
            warnings=(*doubts, *self._lifting.warnings, *self._refresh.warnings, *result.rendering.warnings),
            rendered=result.summary(),
            verdict=planner.review(parallel_map),
            predicts_removals=snapshot.has_managers,
            has_encrypted=bool(encrypted),
        )


def _still_deleted(deleted: set[Ref], wanted_back: Sequence[ObjectName]) -> Collection[Ref]:
    for object_name in wanted_back:
        if not any(map(object_name.means, deleted)):
            raise InputError(
                f"no {object_name.kind}/{object_name.name} was deleted from git", "Check the name after --restore."
            )
    return {ref for ref in deleted if not any(object_name.means(ref) for object_name in wanted_back)}


def _placed(taken: Mapping[Ref, Taken], environment: Environment) -> dict[Ref, Document]:
    documents, project = {}, environment.project
    for ref, each in sorted(taken.items()):
        path = f"{environment.adopted_directory}/{each.app}/{names.file_name(ref, each.app)}"
        if project.exists(path):
            raise InputError(f"{ref} belongs in {path}, which holds something else", "Rename that file.")
        obj = encryption.encrypt(each.obj, project.root, path) if encryption.is_needed(each.obj) else each.obj
        documents[ref] = Document(each.app, path, obj)
    return documents
