"""What is legal in an app with release files, but may not be what the user wants."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from gen.equality import is_same
from gen.kube.differences import differences
from gen.kube.kinds import JOB
from gen.kube.objects import Ref, dig
from gen.kube.paths import format_path
from gen.kube.strategic_merge import EDIT
from gen.model import layout
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.render.release_files import read_release
from gen.words import count


def warnings_about_release(sources: Sources, app: str, manifests: Sequence[Manifest]) -> Iterator[str]:
    name = sources.release_files_of(app)
    if name is None:
        return
    released = read_release(sources, app).manifests
    yield from _differing_copies(released)
    if released:
        yield from _same_files(sources, name, released[0].version)
    for manifest in manifests:
        if manifest.app == app and manifest.is_from_release:
            yield from _hidden_elements(sources, manifest)
            if manifest.ref.kind == JOB and dig(manifest.obj, "spec", "ttlSecondsAfterFinished") is not None:
                yield (
                    f"{manifest.origin}: {manifest.ref} deletes itself when it ends, so the applier will run it again "
                    "and again. Give it a patch with `$patch: delete` once it has run."
                )


def _differing_copies(released: Sequence[Manifest]) -> Iterator[str]:
    seen: dict[Ref, Manifest] = {}
    for manifest in released:
        if manifest.ref in seen and not is_same(seen[manifest.ref].obj, manifest.obj):
            yield f"{manifest.origin} gives {manifest.ref} again, with other content. The last copy is rendered."
        seen[manifest.ref] = manifest


def _same_files(sources: Sources, name: str, version: str) -> Iterator[str]:
    texts = {each: sorted(file.text for file in files) for each, files in sources.releases[name].items()}
    for other in sorted(texts.keys() - {version}):
        if texts[other] == texts[version]:
            directory = layout.release_directory(name)
            yield f"{directory}/{version}/ has the same files as {other}. Check that each has those of its version."


def _hidden_elements(sources: Sources, manifest: Manifest) -> Iterator[str]:
    """Warn of each list that a patch gives whole, without elements that the vendor has, or has added since."""
    texts = {file.path: file.text for file in sources.patches.values()}
    for before, after in pairwise(manifest.history):
        if after.cause not in texts:
            continue
        for path, old, new in differences(manifest.ref.kind, before.obj, after.obj):
            directive = f"{EDIT}{path[-1]}"
            if not (isinstance(old, list) and isinstance(new, list)) or directive in texts[after.cause]:
                continue
            if hidden := [element for element in old if not any(is_same(element, each) for each in new)]:
                yield (
                    f"{after.cause} replaces {format_path(path)} of {manifest.ref}, and so hides "
                    f"{count(len(hidden), 'element')} of the release file. `{directive}` changes single elements."
                )
