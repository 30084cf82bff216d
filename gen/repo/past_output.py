"""Reads what an environment rendered in the past, from the working tree and from git's history."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from gen import progress
from gen.adopt.last_sync import PastManifest
from gen.apiserver.defaults import CrdSchemas
from gen.appliers.applier import Applier
from gen.credentials import Credential
from gen.generators.downgrades import subscriptions_among
from gen.kube.differences import differences
from gen.kube.objects import Kind, Obj, Ref, owner_references
from gen.kube.paths import ABSENT
from gen.model import layout, lock_file
from gen.model.decisions import Decisions
from gen.model.documents import GENERATED, Document, dump_object, load_objects, load_old_objects
from gen.model.layout import Area
from gen.model.manifest import Manifest
from gen.model.overlay import Adoption
from gen.model.records import revision_of
from gen.parallel import parallel_map
from gen.repo.held_files import read_held
from gen.repo.history import Base
from gen.repo.loading import load_overlay, load_records
from gen.repo.past_subscriptions import former_subscriptions
from gen.repo.project import Environment, Project
from gen.review.new_credentials import new_credentials, was_accepted
from gen.review.revisions import words_to_search
from gen.review.two_revisions import Revisions


def manifest_with_revision(environment: Environment, manifest: Manifest, revision: str) -> Obj | None:
    """Return the latest manifest of an object that had this revision, or None if git's history lacks it."""
    for obj in _past_manifests(environment, manifest, revision):
        if Ref.of(obj) == manifest.ref and revision_of(obj) == revision:
            return obj
    return None


def _past_manifests(environment: Environment, manifest: Manifest, revision: str) -> Iterator[Obj]:
    project = environment.project
    path = environment.layout.manifest(manifest.ref, manifest.app)
    yield manifest.obj
    if project.exists(path):
        yield from load_old_objects(project.read(path), path)
    for text in project.git.file_history(environment.layout.manifest_in_any_app(manifest.ref, manifest.app), revision):
        yield from load_old_objects(text, path)


def is_saved(environment: Environment, manifest: Manifest) -> bool:
    """Say whether the output on disk has this very manifest."""
    project, path = environment.project, environment.layout.manifest(manifest.ref, manifest.app)
    return project.exists(path) and project.read(path) == GENERATED + dump_object(manifest.obj)


def manifests_by_time(environment: Environment, manifest: Manifest, branch: str) -> Iterator[PastManifest]:
    """Yield an object's past manifests, the latest first: those on the applier's branch, and then any other."""
    project, git = environment.project, environment.project.git
    pattern = environment.layout.manifest_in_any_app(manifest.ref, manifest.app)
    path = environment.layout.manifest(manifest.ref, manifest.app)
    tips = map(git.commit_of, (f"{git.remote() or 'origin'}/{branch}", branch, "HEAD"))
    is_committed = False
    for tip in dict.fromkeys(filter(None, tips)):
        for time, text in git.dated_history(pattern, tip):
            is_committed = True
            yield from (PastManifest(obj, time) for obj in load_old_objects(text, path) if Ref.of(obj) == manifest.ref)
    if not is_committed and project.exists(path):
        yield from (PastManifest(obj, None) for obj in load_old_objects(project.read(path), path))


def changed_revisions(project: Project, base: Base, changed_paths: Sequence[str]) -> Iterator[Revisions]:
    """Yield both revisions of each environment that has manifests among the paths that differ from the base.

    Only the files that differ are read, and those that bear on them.
    """
    paths_by_env: dict[str, list[str]] = defaultdict(list)
    for path in changed_paths:
        if _is_manifest(path):
            paths_by_env[layout.locate(path).env].append(path)
    for env, paths in paths_by_env.items():
        yield _revisions(Environment(project, env), base, paths)


def _revisions(environment: Environment, base: Base, paths: Sequence[str]) -> Revisions:
    project = environment.project
    before = _documents(base.read(paths), is_old=True)
    after = _documents({path: project.read(path) for path in paths if project.exists(path)})
    overlay = load_overlay(environment) if project.exists(environment.layout.overlay) else None
    applier = overlay.applier.applier if overlay else None
    unchanged = _unchanged(environment, applier, before, after)
    dependents = []
    if before.keys() - after.keys():
        dependent_paths = base.files_containing("ownerReferences:", environment.layout.output)
        dependents = [document.obj for document in _documents(base.read(dependent_paths), is_old=True).values()]
    retired_uids = set()
    if any(owner_references(document.obj) for document in after.values()):
        retired_uids = _retired_uids(environment, base)
    held = read_held(environment, before.keys() & after.keys())
    custom_groups = {ref.kind.group for ref in after if not ref.kind.builtin}
    subscriptions = (subscriptions_among(document.obj for document in side.values()) for side in (before, after))
    return Revisions(
        env=environment.name,
        applier=applier,
        before=before,
        after=after,
        unchanged=unchanged,
        schemas=CrdSchemas(_crds(environment, custom_groups)),
        dependents=dependents,
        retired_uids=retired_uids,
        held=held,
        credentials=_new_credentials(environment, overlay.adopt if overlay else Adoption(), before, after),
        earlier=_since_last_read(
            environment, base, {ref: before[ref] for ref in held if _drops_a_field(before[ref].obj, after[ref].obj)}
        ),
        former_subscriptions=former_subscriptions(base, environment.layout, *subscriptions),
    )


def _new_credentials(
    environment: Environment, rules: Adoption, before: Mapping[Ref, Document], after: Mapping[Ref, Document]
) -> dict[Ref, list[Credential]]:
    def search(ref: Ref) -> list[Credential]:
        return new_credentials(before[ref].obj if ref in before else None, after[ref].obj, rules)

    found = {
        ref: each
        for ref, each in zip(after, parallel_map(search, list(after), "Looking for credentials"), strict=True)
        if each
    }
    records = load_records(environment) if found else {}
    return {
        ref: [each for each in credentials if not was_accepted(each, after[ref].obj, records.get(ref), rules)]
        for ref, credentials in found.items()
    }


def _drops_a_field(before: Obj, after: Obj) -> bool:
    return any(each.after is ABSENT for each in differences(Kind.of(before), before, after))


def _since_last_read(environment: Environment, base: Base, documents: Mapping[Ref, Document]) -> dict[Ref, list[Obj]]:
    """Return the versions that each manifest had between the last saving of its object's managers and the base."""
    paths_by_held_file: dict[str, set[str]] = defaultdict(set)
    for ref, document in documents.items():
        paths_by_held_file[environment.layout.held_file(ref.namespace)].add(document.path)
    saved_after_base = set(base.changed([environment.layout.held])) if documents else set()
    texts: dict[str, list[str]] = {}
    for held_file, paths in paths_by_held_file.items():
        if held_file not in saved_after_base:
            texts |= base.versions_since(held_file, paths)
    return {
        ref: [
            obj for text in texts.get(each.path, ()) for obj in load_old_objects(text, each.path) if Ref.of(obj) == ref
        ]
        for ref, each in documents.items()
    }


def _unchanged(
    environment: Environment, applier: Applier | None, before: Mapping[Ref, Document], after: Mapping[Ref, Document]
) -> dict[Ref, Document]:
    """Return the unchanged objects that bear on these changes. git finds their files faster than we could read all."""
    project, own_layout = environment.project, environment.layout
    paths = set(project.git.files_with(words_to_search(before, after), [own_layout.output]))
    if applier:
        apps = sorted({document.app for document in (*before.values(), *after.values())})
        paths.update(
            project.git.files_with(applier.instruction_words, [own_layout.sync, *map(own_layout.app_output, apps)])
        )
    if any(ref in after and after[ref].app != document.app for ref, document in before.items()):
        paths.update(project.walk(own_layout.sync))  # which says whether the app that an object leaves prunes
    paths.difference_update(document.path for document in after.values())
    return _documents({path: project.read(path) for path in sorted(paths) if _is_manifest(path)})


def _is_manifest(path: str) -> bool:
    return layout.locate(path).area in (Area.APP_MANIFEST, Area.SYNC_MANIFEST) and path.endswith(".yaml")


def _documents(texts: Mapping[str, str], *, is_old: bool = False) -> dict[Ref, Document]:
    """Return the objects in those of these files that are our manifests."""
    load = load_old_objects if is_old else load_objects
    documents = {}
    for path, text in progress.counted("Reading manifests", texts.items()):
        if _is_manifest(path) and text.lstrip("\ufeff").startswith(GENERATED.rstrip()):
            for obj in load(text, path):
                documents[Ref.of(obj)] = Document(layout.locate(path).app, path, obj)
    return documents


def _retired_uids(environment: Environment, base: Base) -> set[str]:
    """Return the uids of the previous owners that had left git at the base."""
    lock_path, decisions_path = environment.layout.lock, environment.layout.decisions
    texts = base.read([lock_path, decisions_path])
    if lock_path not in texts:
        return set()
    lock, decisions, _ = lock_file.parse_lock(texts[lock_path], lock_path)
    if decisions_path in texts:
        decisions = Decisions.parse(texts[decisions_path], decisions_path).merged_over(decisions)
    return {owner.uid for owner in decisions.retired_owners(lock)} if lock else set()


def _crds(environment: Environment, groups: Collection[str]) -> list[Obj]:
    """Return the CRDs of these API groups from the output. They hold the defaults of custom kinds."""
    if not groups:
        return []
    project = environment.project
    endings = tuple(f".{group}.yaml" for group in groups)  # a CRD's name ends in its group
    paths = [path for path in project.glob(environment.layout.crd_manifests()) if path.endswith(endings)]
    return [document.obj for document in _documents({path: project.read(path) for path in paths}).values()]
