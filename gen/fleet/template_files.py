"""Writes the text of a planned template, and finds a place for each comment of the copies."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from gen import yaml
from gen.equality import is_same
from gen.fleet import template_text
from gen.fleet.adopted_texts import Remark, with_remarks
from gen.fleet.draft import Draft
from gen.fleet.environment_names import Place
from gen.fleet.pairing import first_of
from gen.fleet.patch_files import Entry
from gen.fleet.template_plan import FilePlan, TemplatePlan
from gen.fleet.template_text import Expression
from gen.kube.key_order import sort_keys
from gen.kube.objects import Ref
from gen.kube.paths import ABSENT, get
from gen.model import layout
from gen.model.sources import Template

_NEW_SPEC = """\
# A value with no default here is one that each overlay gives.
version: 1
asAdopted: true
"""


def template_files(
    draft: Draft, plan: TemplatePlan, before: Template | None, remarks: Mapping[str, Sequence[Remark]] = {}
) -> dict[str, str]:
    """Return the text of every file of the template, by its name. `remarks` are the comments to add to each."""
    texts = {name: file.text for name, file in before.files.items()} if before else {}
    spec = texts.get(layout.TEMPLATE_SPEC_FILE, _NEW_SPEC)
    data = yaml.load(spec, layout.TEMPLATE_SPEC_FILE)
    if plan.defaults or data.get("values"):
        spec = yaml.edit(spec, layout.TEMPLATE_SPEC_FILE, data, data | {"values": plan.defaults})
    texts[layout.TEMPLATE_SPEC_FILE] = spec
    for file in plan.files:
        text = with_remarks(_text_of(draft, file), file.tree, remarks.get(file.name, ()))
        if file.before is None or file.switch or text != file.before.text:
            texts.pop(file.name, None)
            name, text = template_text.write(file.name, text, file.condition)
            texts[name] = text
    return texts


def _text_of(draft: Draft, file: FilePlan) -> str:
    """Return a file's text with placeholders. That is the text that people wrote, wherever it can be."""
    if file.before:
        if is_same(file.before.tree, file.tree):
            return file.before.text
        return yaml.edit(file.before.text, file.name, file.before.tree, file.tree)
    manifest = first_of(file.copies).manifest
    path = manifest.origin.name
    text = draft.adopted_text(path).alone(manifest.ref)
    if text and is_same(file.tree, manifest.history[0].obj) and not path.endswith(".json"):
        return text.removeprefix("---\n")
    return yaml.dump(sort_keys(file.tree))


def share_out_comments(
    draft: Draft, plan: TemplatePlan, patches: Mapping[tuple[Place, Ref], Entry]
) -> dict[str, list[Remark]]:
    """Put each comment about an environment's own value or patch there. Return the others, by the template's file."""
    for_template: dict[str, list[Remark]] = {file.name: [] for file in plan.files}
    for file in plan.files:
        by_place = {
            place: draft.adopted_text(copy.manifest.origin.name).remarks(copy.manifest.ref)
            for place, copy in file.copies.items()
        }
        copies_with = Counter(text for remarks in by_place.values() for text in {each.text for each in remarks})
        for place, remarks in by_place.items():
            patch = patches.get((place, file.copies[place].manifest.ref))
            for remark in remarks:
                node = get(file.tree, remark.path)
                is_common = len(by_place) > 1 and copies_with[remark.text] == len(by_place)
                value = _value_in(node, plan.values.get(place, {}))
                if value and not is_common:
                    path = ("apps", place.app, *value)
                    draft.add_comment(place.env, yaml.Comment(path, remark.text, remark.is_inline))
                elif node is ABSENT and patch and get(patch.remainder.content, remark.path) is not ABSENT:
                    patch.remarks.append(remark)
                else:
                    for_template[file.name].append(remark)
    return for_template


def _value_in(node: object, values: Collection[tuple[str, ...]]) -> tuple[str, ...] | None:
    """Return the first of these values that a field of the template uses."""
    for part in template_text.parts_of(node) if isinstance(node, str) else ():
        if isinstance(part, Expression) and part.name in values:
            return part.name
    return None
