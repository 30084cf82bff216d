"""`adopt`: write what people made in a cluster to git, then render it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from gen.adopt import notes
from gen.adopt.facts import is_same_cluster, updated_lock
from gen.adopt.reasons import Reason
from gen.adopt.selection import Judge, Request, Taken
from gen.errors import ClusterError, InputError
from gen.kube import yaml
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Ref
from gen.kube.selectors import Selector
from gen.kube.snapshot import Gap, Scope, Snapshot
from gen.model import names
from gen.model.lock import Lock
from gen.model.records import Record, veiled
from gen.model.sources import Document, Sources
from gen.project import files
from gen.project.layout import Environment, Project
from gen.render import pipeline
from gen.workflows.live import Access, View, viewing
from gen.workflows.naming import Mention
from gen.workflows.rendering import Rendered, build


@dataclass(frozen=True)
class Adopted:
    env: str
    cluster: str
    taken: Mapping[Ref, Document]
    already_in_git: frozenset[Ref]
    left_out: Mapping[Ref, Reason]
    secrets: Mapping[Ref, tuple[Ref, ...]]  # not in git, with what needs them
    unread: tuple[Gap, ...]
    warnings: tuple[str, ...]
    rendered: Rendered


def adopt(
    env: str,
    *,
    namespaces: Sequence[str] = (),
    all_namespaces: bool = False,
    selector: str = "",
    restore: Sequence[str] = (),
    new_cluster: bool = False,
    dry_run: bool = False,
    access: Access = Access(),
    directory: Path = Path(),
) -> Adopted:
    """Adopt what is not in git yet. With no namespace given: the context's, or all of a dump."""
    if namespaces and all_namespaces:
        raise InputError("-n and -A contradict each other", "Give one of them.")
    wanted_back, label_selector = [Mention.parse(text) for text in restore], Selector.parse(selector)
    environment = Project.find(directory).environment(env)
    with nullcontext() if dry_run else files.exclusive(environment.project.root):
        before, records = environment.sources(), environment.records()
        in_git = pipeline.render(before).manifests
        with viewing(before, access, any_cluster=new_cluster) as view:
            request = Request(None if all_namespaces else _namespaces(namespaces, view), label_selector)
            snapshot = view.read(Scope(request.namespaces, wants_child=before.overlay.adopt.includes))
        _check_visible(request, snapshot, view)

        deleted = _still_deleted(records.keys() - in_git.keys(), wanted_back)
        selection = Judge(snapshot, env, before.overlay).select(request, in_git, deleted)
        taken = _placed(selection.taken, environment)
        adopted = (*before.adopted, *taken.values())
        objects = {Ref.of(document.obj): document.obj for document in adopted}
        lock = updated_lock(_lock_to_keep(before, snapshot, new_cluster), snapshot, objects)
        result = build(environment, replace(before, adopted=adopted, lock=lock))

        if not dry_run:
            # A file without a record was added by hand, or by a run that was cut off.
            unrecorded = [*taken, *(selection.in_git & objects.keys()) - records.keys()]
            records |= {ref: Record(veiled(objects[ref])) for ref in unrecorded}
            state = environment.record_files(records) | {environment.lock_path: lock.text()}
            new_files = {document.path: yaml.dump_object(document.obj) for document in taken.values()}
            # Files before records: the other way round, a cut-off run would look like a deletion.
            changes = {**new_files, **environment.project.differing(state), **result.changes}
            files.save(environment.project.root, changes, f"adopt {env}")

    rendered = {ref: manifest.obj for ref, manifest in result.rendering.manifests.items()}
    warnings = (
        *_doubts(before, snapshot),
        *notes.missing_volumes(selection, rendered),
        *notes.late_rules(before.overlay.adopt, before.adopted, snapshot),
    )
    return Adopted(
        env=env,
        cluster=view.description,
        taken=taken,
        already_in_git=selection.in_git,
        left_out=selection.left_out,
        secrets=notes.secret_users(selection, rendered),
        unread=snapshot.gaps,
        warnings=warnings,
        rendered=result.summary(),
    )


def _namespaces(given: Sequence[str], view: View) -> frozenset[str] | None:
    for namespace in given:
        if not names.is_dns_label(namespace):
            raise InputError(f"{namespace!r} is not the name of a namespace", "Give -n once for each namespace.")
    if given:
        return frozenset(given)
    return frozenset({view.default_namespace}) if view.default_namespace else None


def _check_visible(request: Request, snapshot: Snapshot, view: View) -> None:
    """Adopting nothing from a misspelt or forbidden namespace must not look like success."""
    seen = {ref.name if ref.kind == NAMESPACE else ref.namespace for ref in snapshot.objects}
    for namespace in sorted((request.namespaces or frozenset()) - seen):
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
    return {ref for ref in deleted if not any(mention.means(ref) for mention in wanted_back)}


def _placed(taken: Mapping[Ref, Taken], environment: Environment) -> dict[Ref, Document]:
    documents = {}
    for ref, each in sorted(taken.items()):
        path = f"{environment.adopted_directory}/{each.app}/{names.file_name(ref, each.app)}"
        if environment.project.exists(path):
            raise InputError(f"{ref} belongs in {path}, which holds something else", "Rename that file.")
        documents[ref] = Document(each.app, path, 1, each.obj)
    return documents


def _lock_to_keep(sources: Sources, snapshot: Snapshot, new_cluster: bool) -> Lock:
    """Facts about one cluster say nothing about another."""
    if sources.lock is None or (new_cluster and not is_same_cluster(sources.lock.cluster, snapshot.identity)):
        return Lock()
    return sources.lock


def _doubts(sources: Sources, snapshot: Snapshot) -> list[str]:
    doubts = [notes.NO_MANAGED_FIELDS] if snapshot.objects and notes.lacks_managed_fields(snapshot) else []
    known = sources.lock.cluster if sources.lock else None
    if known and (known.uid or known.ca) and is_same_cluster(known, snapshot.identity) is None:
        doubts.append("cannot tell if this is the cluster in cluster.lock: it shows no kube-system Namespace")
    return doubts
