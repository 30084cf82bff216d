"""`adopt`: write what people made in a cluster to git, then render it."""

from collections.abc import Collection, Mapping, Sequence, Set
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from gen.adopt import notes
from gen.adopt.facts import lock_to_keep
from gen.adopt.hotfixes import record_of
from gen.adopt.reasons import Reason
from gen.adopt.selection import Judge, Request, Taken
from gen.errors import ClusterError, InputError
from gen.kube import yaml
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Ref
from gen.kube.selectors import Selector
from gen.kube.snapshot import Gap, Scope, Snapshot
from gen.model import names
from gen.model.rendering import Rendering
from gen.model.sources import Document, Sources
from gen.project import files, sops
from gen.project.cores import spread
from gen.project.layout import Environment, Project
from gen.project.loading import load_sources
from gen.render import pipeline
from gen.review.changes import Review
from gen.review.planning import Planner
from gen.workflows.facts import facts_scope, with_facts, with_parts, with_schemas
from gen.workflows.lifting import Lifting
from gen.workflows.live import Access, View, viewing
from gen.workflows.naming import Mention
from gen.workflows.planning import were_ours
from gen.workflows.refreshing import Refresh
from gen.workflows.rendering import Rendered, build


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
    wanted_back, label_selector = [Mention.parse(text) for text in restore], Selector.parse(selector)
    environment = Project.find(directory).environment(env)
    project = environment.project
    with nullcontext() if dry_run else files.exclusive(project.root), ExitStack() as stack:
        before = load_sources(environment)
        draft = pipeline.render(before, draft=True)
        view = stack.enter_context(viewing(before, access, any_cluster=new_cluster))
        usual = {ref.namespace for ref in draft.manifests if refresh} - {""} or {view.default_namespace or ""}
        request = Request(None if all_namespaces else _namespaces(namespaces, usual), label_selector)
        snapshot = view.read(_scope(request, before, draft, view))
        _check_visible(
            request,
            snapshot,
            view,
            may_be_missing={before.namespace_of(app) for app in before.overlay.apps}
            | (usual if refresh and not namespaces else set()),
        )

        judge = Judge(snapshot, before)
        sources = with_parts(replace(before, lock=lock_to_keep(before.lock, snapshot, new_cluster)), snapshot)
        # A template may render other objects once it knows the previous owner.
        lifting = Lifting(
            environment, with_facts(sources, snapshot) if before.depends_on_facts else sources, snapshot, judge
        )
        lifting.run()
        sources = lifting.sources
        in_git = pipeline.render(sources, draft=True) if before.depends_on_facts else draft
        apps = {ref: each.app for ref, each in in_git.manifests.items() if each.origin != sources.lock_path}
        selection = judge.select(
            request, apps, _still_deleted(sources.records.keys() - apps.keys(), wanted_back), spread
        )
        taken = _placed(selection.taken, environment)
        merged = Refresh(environment, sources, in_git, snapshot, judge)
        if refresh:  # a cluster-scoped object that is in git needs no namespace to serve
            is_narrowed = bool(namespaces or selector)
            merged.run(
                ref
                for ref in apps.keys() & snapshot.objects.keys()
                if ref in selection.in_git or not (ref.namespace or is_narrowed)
            )

        adopted = (*(merged.documents.get(Ref.of(each.obj), each) for each in sources.adopted), *taken.values())
        objects = {Ref.of(document.obj): document.obj for document in adopted}
        # A file without a record was added by hand, or by a run that was cut off.
        unrecorded = [*taken, *(selection.in_git & objects.keys()) - sources.records.keys()]
        made = spread(
            lambda ref: record_of(objects[ref], snapshot.objects[ref], judge.cleaner.schema(objects[ref])), unrecorded
        )
        records = dict(zip(unrecorded, made, strict=True))
        sources = with_facts(
            replace(sources, adopted=adopted, records={**sources.records, **records, **merged.records}), snapshot
        )
        rendering = pipeline.render(sources)
        sources = with_schemas(sources, rendering, snapshot, view)
        result = build(environment, sources, rendering)

        if not dry_run:
            state = environment.state_changes(sources)
            texts = spread(yaml.dump_object, [document.obj for document in taken.values()])
            new_files = dict(zip((document.path for document in taken.values()), texts, strict=True))
            # Patches before the overlay that lists them, and files before records: the other way round, a run that
            # was cut off would look like a deletion.
            edits = sorted(
                {**lifting.files, **merged.files}.items(),
                key=lambda each: (each[1] is None, each[0] == sources.overlay_path),
            )
            edited = {path: text and project.with_its_line_ends(path, text) for path, text in edits}
            files.save(project.root, {**new_files, **edited, **state, **result.changes}, f"adopt {env}")

    rendered = {ref: manifest.obj for ref, manifest in result.rendering.manifests.items()}
    encrypted = dict.fromkeys(ref for ref, obj in rendered.items() if "sops" in obj)
    verdict = Planner(
        result.rendering, snapshot, judge.cleaner.clean, encrypted, were_ours(environment, sources), taken
    ).review(spread)
    return Adopted(
        env=env,
        cluster=view.description,
        taken=taken,
        onto_templates=lifting.adopted,
        lifted=lifting.values,
        already_in_git=selection.in_git - lifting.adopted.keys(),
        left_out=selection.left_out,
        refreshed=merged.taken,
        conflicts=merged.conflicts,
        secrets=notes.secret_users(selection, rendered),
        helm_releases=notes.helm_releases(selection, snapshot),
        unread=snapshot.gaps,
        warnings=(
            *notes.doubts(before, selection, snapshot, rendered),
            *lifting.warnings,
            *merged.warnings,
            *result.rendering.warnings,
        ),
        rendered=result.summary(),
        verdict=verdict,
        predicts_removals=snapshot.has_managers,
        has_encrypted=bool(encrypted),
    )


def _namespaces(given: Sequence[str], usual: Collection[str]) -> frozenset[str] | None:
    for namespace in given:
        if not names.is_dns_label(namespace):
            raise InputError(f"{namespace!r} is not the name of a namespace", "Give -n once for each namespace.")
    return frozenset(given or filter(None, usual)) or None


def _scope(request: Request, sources: Sources, draft: Rendering, view: View) -> Scope:
    """All of what was asked for, and whatever the lock needs of the rest."""
    needed = facts_scope(sources, draft, view)
    # A component that is installed in another namespace must not go unseen.
    is_everywhere = request.namespaces is None or sources.depends_on_facts
    return replace(
        needed,
        namespaces=None if is_everywhere else request.namespaces,
        fallback=needed.fallback | (request.namespaces or set()) if is_everywhere else frozenset(),
        whole=None,
        secret_values=needed.secret_values or sources.overlay.secrets == "sops",
        wants_child=lambda obj: needed.wants_child(obj) or sources.overlay.adopt.includes(obj),
    )


def _check_visible(request: Request, snapshot: Snapshot, view: View, may_be_missing: Set[str]) -> None:
    """Adopting nothing from a misspelt or forbidden namespace must not look like success."""
    seen = {ref.name if ref.kind == NAMESPACE else ref.namespace for ref in snapshot.objects}
    for namespace in sorted((request.namespaces or frozenset()) - seen - may_be_missing):
        if snapshot.resources is None or snapshot.knows(Ref(NAMESPACE, "", namespace)):
            raise InputError(f"{view.description} has no namespace {namespace}", "Check the name and the context.")
        if not any(kind in snapshot.resources and where == namespace for kind, where in snapshot.listed):
            raise ClusterError(
                f"{view.description} may not list anything in namespace {namespace}",
                "Check the name, or ask for `get` and `list` rights there.",
            )
    if request.namespaces is None and snapshot.gaps and not seen - {""}:
        raise ClusterError(
            f"{view.description} may not list anything across namespaces",
            "Pass -n for each namespace that you have rights in.",
        )


def _still_deleted(deleted: set[Ref], wanted_back: Sequence[Mention]) -> Collection[Ref]:
    for mention in wanted_back:
        if not any(map(mention.means, deleted)):
            raise InputError(
                f"no {mention.kind}/{mention.name} was deleted from git", "Check the name after --restore."
            )
    return {ref for ref in deleted if not any(mention.means(ref) for mention in wanted_back)}


def _placed(taken: Mapping[Ref, Taken], environment: Environment) -> dict[Ref, Document]:
    documents, project = {}, environment.project
    for ref, each in sorted(taken.items()):
        path = f"{environment.adopted_directory}/{each.app}/{names.file_name(ref, each.app)}"
        if project.exists(path):
            raise InputError(f"{ref} belongs in {path}, which holds something else", "Rename that file.")
        obj = sops.encrypt(each.obj, project.root, path) if sops.is_needed(each.obj) else each.obj
        documents[ref] = Document(each.app, path, obj)
    return documents
