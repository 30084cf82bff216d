"""Gives each of an app's new patches a file, and lists it. Environments with the same patch share one."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import relpath

from gen.fleet.adopted_texts import Remark
from gen.fleet.draft import Draft
from gen.fleet.environment_names import Place, words_of
from gen.fleet.pairing import first_of
from gen.fleet.remainders import Remainder
from gen.kube.objects import Ref
from gen.model import layout
from gen.model.documents import digest_of


@dataclass(frozen=True)
class Entry:
    remainder: Remainder
    file: str  # the name of the template's file that gives the object
    remarks: list[Remark] = field(default_factory=list)


Key = tuple[Place, Ref]


def write_patches(draft: Draft, template: str, entries: Mapping[Key, Entry]) -> list[str]:
    """Add the patches to the draft, and return their paths."""
    written = _write_shared(draft, template, entries)
    listings = defaultdict(list)
    for place, ref in sorted(entries):
        sources, entry = draft.sources[place.env], entries[place, ref]
        if (place, ref) not in written:
            wanted = sources.layout.patch_file(ref, place.app, place.namespace)
            listed = {file.path for file in sources.patches.values()}
            written[place, ref] = _add_file(draft, wanted, entry.remainder.text(entry.remarks), listed), entry.remainder
        path, remainder = written[place, ref]
        listings[place].append(remainder.entry(relpath(path, sources.layout.directory)))
    for place, new in listings.items():  # first, so that what people wrote goes over them
        key = ("apps", place.app, "patches")
        draft.put(place.env, key, [*new, *(draft.get(place.env, *key) or ())])
    return sorted({path for path, _ in written.values()})


def _write_shared(draft: Draft, template: str, entries: Mapping[Key, Entry]) -> dict[Key, tuple[str, Remainder]]:
    alike: dict[tuple[str, str], dict[Key, Remainder]] = defaultdict(dict)
    for key, entry in entries.items():
        if entry.remainder.is_shareable and not entry.remarks:
            alike[entry.file, digest_of(entry.remainder.without_name().content)][key] = entry.remainder
    existing = {
        text: path for path, text in draft.present.items() if path.startswith(layout.common_patch(template, ""))
    }
    written: dict[Key, tuple[str, Remainder]] = {}
    for (file, _), remainders in alike.items():
        subject = f"{file}, in the overlays that list this file,"
        forms = [{key: remainder.without_name() for key, remainder in remainders.items()}]
        # A name with a `*` would be shorter, but could come to match an object that is adopted later.
        if len({ref.name for _, ref in remainders}) == 1:
            forms.insert(0, remainders)
        texts = [first_of(form).text(subject=subject) for form in forms]
        index = next((index for index, text in enumerate(texts) if text in existing), 0)
        path = existing.get(texts[index])
        if path is None and len(remainders) > 1:
            path = _add_file(draft, layout.common_patch(template, _name_for(file, list(remainders))), texts[0], ())
        if path:
            written |= {key: (path, remainder) for key, remainder in forms[index].items()}
    return written


def _add_file(draft: Draft, wanted: str, text: str, listed: Collection[str]) -> str:
    """Add a file under a name that is free, and return its path."""
    path = layout.free_path(wanted, text, draft.text_of, listed)
    draft.files[path] = text
    return path


def _name_for(file: str, keys: Sequence[Key]) -> str:
    """Name a shared patch after its object, and after a word such as `prod` that all its environments have."""
    envs = [words_of(place.env) for place, _ in keys]
    common = [word for word in envs[0] if all(word in words for words in envs)]
    return "_".join([*common, file])
