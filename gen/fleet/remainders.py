"""Writes the patch for what values cannot say: how a copy's structure differs from the template's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jsonpatch

from gen import yaml
from gen.errors import InputError
from gen.fleet.adopted_texts import Remark, with_remarks
from gen.kube.images import images_in
from gen.kube.key_order import sort_keys
from gen.kube.objects import Obj, Ref, dig
from gen.kube.paths import without
from gen.kube.strategic_merge import DIRECTIVE, BadPatch, apply_patch, patch_between
from gen.model.documents import digest_of
from gen.words import printable

_ORDER_LIST = re.compile(r"^( *(?:- )?\$setElementOrder/\w+:)\n((?: *- name: [A-Za-z_][\w.-]*\n)+)", re.MULTILINE)


@dataclass(frozen=True)
class Remainder:
    ref: Ref
    content: Any  # a strategic merge patch, or else the operations of a JSON Patch

    @classmethod
    def between(cls, rendered: Obj, wanted: Obj, *, needs_namespace: bool) -> "Remainder | None":
        if digest_of(rendered) == digest_of(wanted):
            return None
        ref = Ref.of(wanted)
        patch = patch_between(ref.kind, rendered, wanted)
        try:
            is_exact = "apiVersion" not in patch and digest_of(apply_patch(ref.kind, rendered, patch)) == digest_of(
                wanted
            )
        except BadPatch:
            is_exact = False
        if is_exact:
            return cls(ref, _addressed(patch, rendered, needs_namespace))
        # A merge patch cannot write null, nor a key that looks like one of its directives.
        return cls(ref, jsonpatch.make_patch(rendered, wanted).patch)

    @classmethod
    def that_deletes(cls, rendered: Obj) -> "Remainder":
        return cls(Ref.of(rendered), _addressed({DIRECTIVE: "delete"}, rendered, needs_namespace=True))

    @property
    def is_shareable(self) -> bool:
        """Whether other environments may list it too. A version stays in its own environment."""
        is_merge_patch = isinstance(self.content, dict)
        return is_merge_patch and "namespace" not in self.content["metadata"] and not any(images_in(self.content))

    def without_name(self) -> "Remainder":
        """Return the patch in a form for which each overlay says which object is meant."""
        return Remainder(self.ref, without(self.content, ("metadata", "name")))

    def entry(self, path: str) -> str | Obj:
        """Return the patch as an overlay lists it."""
        if dig(self.content, "metadata", "name"):
            return path
        target = {"kind": self.ref.kind.label, "name": self.ref.name}
        if isinstance(self.content, list) and self.ref.namespace:
            target["namespace"] = self.ref.namespace
        return {"path": path, "target": target}

    def text(self, remarks: Sequence[Remark] = (), subject: str = "") -> str:
        header = f"# How {printable(subject or str(self.ref))} differs from the template.\n"
        text = yaml.dump(self.content)
        if short := _with_short_orders(text, self.content):
            text = short
        return header + with_remarks(text, self.content, remarks)


def _addressed(patch: Obj, obj: Obj, needs_namespace: bool) -> Obj:
    ref = Ref.of(obj)
    metadata = {"name": ref.name, **patch.get("metadata", {})}
    if needs_namespace and ref.namespace:
        metadata["namespace"] = ref.namespace
    return sort_keys(patch | {"apiVersion": obj["apiVersion"], "kind": ref.kind.name, "metadata": metadata})


def _with_short_orders(text: str, content: Any) -> str | None:
    """Write each list that only gives an order on one line. Return None if that would change what the text means."""

    def on_one_line(found: re.Match[str]) -> str:
        return f"{found[1]} [{', '.join(f'{{{line.strip()[2:]}}}' for line in found[2].splitlines())}]\n"

    short = _ORDER_LIST.sub(on_one_line, text)
    try:
        return short if digest_of(yaml.load(short, "")) == digest_of(content) else None
    except InputError:
        return None
