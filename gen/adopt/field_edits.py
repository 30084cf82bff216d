"""The ways to change one field of an object for one environment: in its file, in an image override, or in a patch.

Each function only proposes. The caller renders a proposal, and takes it if it has no other effect.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from posixpath import relpath
from typing import Any, NamedTuple

from gen import yaml
from gen.adopt.overlay_edits import own_setting, with_setting
from gen.equality import is_same
from gen.errors import InputError
from gen.kube.images import Image
from gen.kube.key_order import sort_keys
from gen.kube.merge import copy_field, copy_fields
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, Path, get, leaves, with_value
from gen.kube.strategic_merge import patch_between
from gen.model import layout
from gen.model.documents import TextFile
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.render.patches import read_patches
from gen.words import printable


class FieldEdit(NamedTuple):
    manifest: Manifest  # as it is now
    wanted: Obj
    path: Path
    others: tuple[Path, ...] = ()  # more fields, which a patch takes along

    def applied_to(self, obj: Obj) -> Obj:
        edited: Obj = copy_fields(obj, self.wanted, [self.path, *self.others])
        return edited

    @property
    def old(self) -> Any:
        return get(self.manifest.obj, self.path)

    @property
    def new(self) -> Any:
        return get(self.wanted, self.path)

    @property
    def cause(self) -> str:
        """The file that gave the field its present value."""
        for earlier, later in reversed(list(pairwise(self.manifest.history))):
            if not is_same(get(earlier.obj, self.path), get(later.obj, self.path)):
                return later.cause
        return self.manifest.origin.name


class Proposal(NamedTuple):
    sources: Sources
    texts: Mapping[str, str]  # of the files that change, by path. The overlay's is in the sources.
    where: str
    reaches_other_apps: bool = False


def in_adopted_file(sources: Sources, edit: FieldEdit, text: str) -> Iterator[Proposal]:
    document = next(each for each in sources.adopted if Ref.of(each.obj) == edit.manifest.ref)
    obj = copy_field(document.obj, edit.wanted, edit.path)
    adopted = tuple(replace(each, obj=obj) if each is document else each for each in sources.adopted)
    with suppress(InputError):  # an anchor is in the way
        text = yaml.edit(text, document.path, document.obj, obj)
        yield Proposal(replace(sources, adopted=adopted), {document.path: text}, document.path)


def in_override(sources: Sources, edit: FieldEdit, *, may_be_for_all_apps: bool) -> Iterator[Proposal]:
    """Propose to change each of the overlay's own overrides for the image, and then to add one."""
    if edit.path[-1] != "image" or not (isinstance(edit.old, str) and isinstance(edit.new, str)):
        return
    old, new = Image.parse(edit.old), Image.parse(edit.new)
    changes = {"newTag": new.tag, "digest": new.digest}
    if new.repository != old.repository:
        changes["newName"] = new.repository
    lists = [("apps", edit.manifest.app, "images"), *([("images",)] if may_be_for_all_apps else [])]
    changed, added = [], []
    for path in lists:
        entries = own_setting(sources, *path) or []
        for index, entry in reversed(list(enumerate(entries))):
            if (entry.get("newName") or entry.get("name")) == old.repository:
                changed.append((path, with_value(entries, (index,), _without_blanks(entry | changes))))
        added.append((path, [*entries, _without_blanks({"name": old.repository, **changes})]))
    for path, entries in (*changed, *added):
        where = f"an image override in {sources.layout.overlay}"
        yield Proposal(with_setting(sources, path, entries), {}, where, reaches_other_apps=len(path) == 1)


def _without_blanks(entry: Obj) -> Obj:
    return {key: value for key, value in entry.items() if value}


def in_own_patch(sources: Sources, edit: FieldEdit) -> Iterator[Proposal]:
    """Propose to change each patch of the object that is in the environment's own directory, from the last on."""
    manifest, kind = edit.manifest, edit.manifest.ref.kind
    settings = sources.overlay.apps.get(manifest.app)
    for listed in reversed(settings.patches if settings else ()):
        file = sources.patches[listed.path]
        if not file.path.startswith(f"{sources.layout.directory}/"):
            continue
        steps = [(earlier.obj, later.obj) for earlier, later in pairwise(manifest.history) if later.cause == file.path]
        for patch in read_patches(file, listed.target):
            if not patch.matches(manifest):
                continue
            contents = []
            is_one_scalar = isinstance(edit.old, str | int | float) and not edit.others
            if is_one_scalar and edit.new is not ABSENT and edit.cause == file.path:
                found = [path for path, value in leaves(patch.content) if is_same(value, edit.old)]
                contents += [with_value(patch.content, path, edit.new) for path in found]
            for before, after in steps:
                # Working a patch out anew would drop a line that changes nothing now, and people may want that.
                spellings = (patch_between(kind, before, after, edits_lists=choice) for choice in (False, True))
                if any(is_same(_with_body(patch.content, body), patch.content) for body in spellings):
                    wanted = edit.applied_to(after)
                    contents.append(_with_body(patch.content, _patch_for(sources, manifest, before, wanted)))
            for content in contents:
                with suppress(InputError):
                    text = yaml.edit(file.text, file.path, patch.content, content)
                    patches = {**sources.patches, listed.path: TextFile(file.path, text)}
                    yield Proposal(replace(sources, patches=patches), {file.path: text}, file.path)


def _patch_for(sources: Sources, manifest: Manifest, old: Obj, new: Obj) -> Obj:
    edits_lists = manifest.is_templated and sources.has_product_version(manifest.app)
    return patch_between(manifest.ref.kind, old, new, edits_lists=edits_lists)


def _with_body(patch: Any, body: Obj) -> Obj:
    """Return a patch that names the same object, with other changes."""
    named = {key: patch[key] for key in ("apiVersion", "kind") if isinstance(patch, dict) and key in patch}
    metadata = {key: value for key in ("name", "namespace") if (value := get(patch, ("metadata", key))) is not ABSENT}
    return sort_keys({**named, **body, "metadata": metadata | body.get("metadata", {})})


def in_new_patch(sources: Sources, edit: FieldEdit, text_of: Callable[[str], str | None]) -> Iterator[Proposal]:
    """Propose a patch that goes over all others. `text_of` gives the text of a file, or None if there is none."""
    manifest, ref = edit.manifest, edit.manifest.ref
    body = _patch_for(sources, manifest, manifest.obj, edit.applied_to(manifest.obj))
    header = f"# What {sources.env} changes in {printable(str(ref))}.\n"
    text = header + yaml.dump(_with_body(manifest.obj, body))
    namespace = sources.namespace_of(manifest.app) if manifest.app in sources.overlay.apps else manifest.app
    listed = {file.path for file in sources.patches.values()}
    path = layout.free_path(sources.layout.patch_file(ref, manifest.app, namespace), text, text_of, listed)
    entry, key = relpath(path, sources.layout.directory), ("apps", manifest.app, "patches")
    sources = replace(sources, patches={**sources.patches, entry: TextFile(path, text)})
    yield Proposal(with_setting(sources, key, [*(own_setting(sources, *key) or ()), entry]), {path: text}, path)
