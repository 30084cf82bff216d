"""Renders an environment as the whole pipeline does, on several cores and without repeating the last run's work.

Every file is read on every run. The cache only says which inputs gave which manifest, by their hashes. So work is
skipped only if its inputs are the same as then, and the manifest on disk is too.
"""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from gen.apiserver.defaults import CrdSchemas
from gen.kube.kinds import CRD
from gen.kube.objects import Kind, Ref
from gen.kube.references import scale_targets
from gen.model.documents import GENERATED, Document, dump_object
from gen.model.manifest import Finished
from gen.model.memo import Memo, fingerprint
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.parallel import parallel_batches, parallel_map
from gen.render import pipeline
from gen.render.plain import PlainRenderer, not_plain_after_all
from gen.render.validation import Checker
from gen.repo import loading
from gen.repo.disk import text_of
from gen.repo.lazy_records import LazyRecords
from gen.repo.new_steps import last_output, start_steps, vacated_manifests
from gen.repo.project import Environment


class _Made(NamedTuple):
    """A manifest that has been checked and turned into text, now or in an earlier run."""

    key: str  # the fingerprint of its inputs
    # For the memo: the object's apiVersion, kind, namespace, name and app, and the file's path and fingerprint.
    entry: list[str]
    new_text: str | None  # None if the file has that text

    def finished(self) -> tuple[Ref, Finished]:
        api_version, kind, namespace, name, app, path, _ = self.entry
        return Ref(Kind.in_version(api_version, kind), namespace, name), Finished(app, api_version, path, self.new_text)


class QuickRender:
    def __init__(self, environment: Environment, *, without_owners: bool) -> None:
        self._environment = environment
        self._project = environment.project
        self._without_owners = without_owners
        self._cache_name = f"render {environment.name}"
        self._memo = Memo(self._project.cache.load(self._cache_name))
        self._output_paths = frozenset(self._project.walk(environment.layout.output))

    def render(self) -> tuple[Environment, Sources, Rendering]:
        """Return what `prepare_outputs` takes. Most of the objects are among the rendering's `finished`."""
        records = LazyRecords(self._environment, self._memo)
        sources = replace(loading.load_all_but_adopted(self._environment), records=records, memo=self._memo)
        plain = PlainRenderer(sources, records.digest, without_owners=self._without_owners)
        paths = loading.adopted_paths(self._environment)
        results = parallel_batches(partial(self._finish_plain_files, sources, plain), paths, "Rendering")
        before = self._output_paths or last_output(self._environment, sources)
        sources, rendering = self._render_the_rest(sources, dict(zip(paths, results, strict=True)), before)
        sources, rendering = start_steps(self._environment, sources, rendering, before)
        rendering.raise_for_problems()
        finished = {**rendering.finished, **self._finish_manifests(sources, rendering)}
        return self._environment, sources, replace(rendering, finished=finished)

    def save_cache(self) -> None:
        if self._memo.kept != self._memo.earlier:
            self._project.cache.store(self._cache_name, self._memo.kept)

    def _finish_plain_files(
        self, sources: Sources, plain: PlainRenderer, paths: Sequence[str]
    ) -> list[_Made | list[Document]]:
        """Return the manifest of each adopted file that has one plain object, and the objects of any other."""
        results: dict[str, _Made | list[Document]] = {}
        keys = {}
        candidates = []
        for path in paths:
            content = self._project.saved_bytes(path)
            may_be_plain = plain.may_be_plain(path)
            keys[path] = fingerprint(plain.context, path, content=content)
            if may_be_plain and (made := self._recall(keys[path])):
                results[path] = made
                continue
            text = text_of(content, path)
            results[path] = documents = loading.adopted_documents(self._environment, sources.overlay, path, text)
            if may_be_plain and len(documents) == 1:
                candidates.append(documents[0])
        texts = plain.texts(candidates)
        for document in candidates:
            if text := texts.get(document.path, ""):
                results[document.path] = self._compare(keys[document.path], document, text) or [document]
        return list(results.values())

    def _render_the_rest(
        self, sources: Sources, by_file: Mapping[str, _Made | list[Document]], before: Set[str]
    ) -> tuple[Sources, Rendering]:
        """Run the pipeline on all that is not plain. Objects that turn out to matter to it join that."""
        adopted = {path: result for path, result in by_file.items() if isinstance(result, list)}
        plain = {path: result.finished() for path, result in by_file.items() if isinstance(result, _Made)}
        self._memo.kept.update((made.key, made.entry) for made in by_file.values() if isinstance(made, _Made))

        needed: Collection[Ref] = scale_targets(each.obj for documents in adopted.values() for each in documents)
        if len(dict(plain.values())) < len(plain):  # which is an error, for the pipeline to report
            needed = {ref for ref, count in Counter(ref for ref, _ in plain.values()).items() if count > 1}
        while True:
            for path in [path for path, (ref, _) in plain.items() if ref in needed]:
                del plain[path]
                text = self._project.read(path)
                adopted[path] = loading.adopted_documents(self._environment, sources.overlay, path, text)
            sources = replace(loading.with_adopted(sources, adopted), finished=dict(plain.values()))
            rendering = pipeline.render(sources, without_owners=self._without_owners)
            needed = {*not_plain_after_all(sources, rendering), *_may_have_moved(before, sources, rendering)}
            if not needed:
                return sources, rendering

    def _finish_manifests(self, sources: Sources, rendering: Rendering) -> dict[Ref, Finished]:
        """Check each manifest of the pipeline and turn it into text, unless that has been done for the same object."""
        manifests = rendering.manifests
        as_json = {ref: json.dumps(manifest.obj) for ref, manifest in manifests.items()}
        crds = [ref for ref in manifests if ref.kind == CRD]
        context = fingerprint(repr(sources.schemas), *(as_json[ref] for ref in crds))
        checker = Checker(sources, CrdSchemas(manifests[ref].obj for ref in crds))

        def finish(ref: Ref) -> _Made | None:
            manifest = manifests[ref]
            path = sources.layout.manifest(ref, manifest.app)
            key = fingerprint(context, path, str(ref in sources.records), as_json[ref])
            if made := self._recall(key):
                return made
            if not checker.passes(manifest):
                return None
            return self._compare(key, Document(manifest.app, path, manifest.obj), GENERATED + dump_object(manifest.obj))

        all_made = list(filter(None, parallel_map(finish, list(manifests), "Formatting manifests")))
        self._memo.kept.update((made.key, made.entry) for made in all_made)
        return dict(made.finished() for made in all_made)

    def _recall(self, key: str) -> _Made | None:
        """Return the manifest that these inputs gave before, if its file still has it."""
        entry = self._memo.earlier.get(key)
        if entry is None:
            return None
        *_, path, of_manifest = entry
        if path not in self._output_paths or fingerprint(content=self._project.saved_bytes(path)) != of_manifest:
            return None
        return _Made(key, entry, None)

    def _compare(self, key: str, document: Document, text: str) -> _Made | None:
        """Compare a manifest's new text with its file. Return None if something that we did not write is there."""
        ref = Ref.of(document.obj)
        path = self._environment.layout.manifest(ref, document.app)
        where = [document.obj["apiVersion"], ref.kind.name, ref.namespace, ref.name, document.app, path]
        if path in self._output_paths:
            content = self._project.saved_bytes(path)
            present = text_of(content, path, errors="replace")
            if present == text:
                return _Made(key, [*where, fingerprint(content=content)], None)
            if not present.startswith(GENERATED):
                return None
        return _Made(key, [*where, fingerprint(content=text.encode())], text)


def _may_have_moved(before: Set[str], sources: Sources, rendering: Rendering) -> list[Ref]:
    """Return the plain objects that are new in their apps, if any manifest has left the output."""
    arriving = [ref for ref, each in sources.finished.items() if each.path not in before]
    if arriving and vacated_manifests(before, sources, rendering):
        return arriving
    return []
