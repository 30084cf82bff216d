"""`adopt --refresh`: merge what changed live into files that are already adopted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from gen import yaml
from gen.adopt import hotfixes
from gen.adopt.hotfixes import Conflict, Versions
from gen.adopt.selection import ObjectFilter
from gen.apiserver.normal_forms import as_sent
from gen.clean.cleaner import without_bookkeeping
from gen.errors import InputError
from gen.kube.objects import Obj, Ref, labels
from gen.kube.paths import Path, show
from gen.model import names
from gen.model.manifest import Manifest, Rendering
from gen.model.records import Record
from gen.model.snapshot import Snapshot
from gen.model.sources import Document, Sources
from gen.programs import encryption
from gen.repo.git import Git
from gen.repo.project import Environment


@dataclass
class Refresh:
    """The outcome, built up one object at a time. Nothing is saved here."""

    environment: Environment
    sources: Sources
    rendering: Rendering
    snapshot: Snapshot
    judge: ObjectFilter
    documents: dict[Ref, Document] = field(default_factory=dict)
    records: dict[Ref, Record] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    taken: dict[Ref, tuple[str, ...]] = field(default_factory=dict)
    conflicts: dict[Ref, tuple[str, ...]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def run(self, refs: Iterable[Ref]) -> None:
        wanted = set(refs)
        for document in self.sources.adopted:
            if (ref := Ref.of(document.obj)) in wanted and ref in self.rendering.manifests:
                self._refresh(document, self.rendering.manifests[ref], self.snapshot.objects[ref])

    def _refresh(self, document: Document, manifest: Manifest, live: Obj) -> None:
        ref, schema = manifest.ref, self.judge.cleaner.schema(live)
        file, rendered = self._plain(document.obj), self._plain(manifest.unmarked)
        if file is None or rendered is None:
            self.warnings.append(f"{ref} was not refreshed, and the sync may undo a change to it: sops has no key")
            return
        cleaned, seen = self.judge.cleaner.clean(live), labels(live).get(names.REVISION, "")
        ignored: set[Path] = manifest.marks() | ({("spec", "replicas")} if ref in self.rendering.autoscaled else set())
        base = self._base(manifest, seen, schema)
        merged = hotfixes.merge(
            Versions(file, rendered, base, live, cleaned, schema, frozenset(ignored)),
            partial(self.judge.newly_unfit, live),
        )
        conflicts = list(merged.conflicts)
        if merged.taken and (problem := self._save(document, merged.obj)):
            conflicts += [Conflict(path, problem) for path in merged.taken]
        elif merged.taken:
            self.taken[ref] = tuple(map(show, merged.taken))
        if conflicts:
            self.conflicts[ref] = tuple(f"{show(each.path)}: {each.cause}" for each in conflicts)
        elif merged.taken and "sops" not in self.documents[ref].obj:  # a digest of a secret could confirm a guess
            record = self.sources.records.get(ref) or Record({}, "")
            self.records[ref] = replace(record, base=hotfixes.base_of(cleaned, schema), seen=seen)

    def _base(self, manifest: Manifest, seen: str, schema: Obj | None) -> Obj | None:
        """`seen` is the revision that the last sync brought, or nothing for the object as adopted."""
        record = self.sources.records.get(manifest.ref)
        if record and record.seen == seen and "sops" not in manifest.obj:
            return record.base
        synced = (obj for obj in self._outputs(manifest, seen) if labels(obj).get(names.REVISION, "") == seen)
        plain = self._plain(next(synced, {}))
        return hotfixes.base_of(without_bookkeeping(plain), schema) if plain else None

    def _outputs(self, manifest: Manifest, seen: str) -> Iterator[Obj]:
        """What has been rendered of this object, the latest first."""
        yield manifest.obj
        project, directory = self.environment.project, self.environment.output_directory
        name = names.file_name(manifest.ref, manifest.app)
        path = f"{directory}/apps/{manifest.app}/{name}"
        on_disk = [project.read(path)] if project.exists(path) else []
        for text in chain(on_disk, Git(project.root).versions(f"{directory}/apps/*/{name}", seen)):
            if Ref.of(obj := yaml.load(text, path)) == manifest.ref:
                yield obj

    def _plain(self, obj: Obj) -> Obj | None:
        plain = encryption.decrypt(obj, self.environment.project.root) if "sops" in obj else obj
        return as_sent(plain) if plain and "sops" in obj else plain

    def _save(self, document: Document, obj: Obj) -> str | None:
        """Gives the reason if the object cannot be written."""
        project, path = self.environment.project, document.path
        if encryption.is_needed(obj):
            obj = encryption.encrypt(obj, project.root, path)
        try:
            self.files[path] = yaml.edit(self.files.get(path) or project.read(path), path, document.obj, obj)
        except InputError as error:
            return error.problem
        self.documents[Ref.of(obj)] = replace(document, obj=obj)
        return None
