"""`state/held/`: for each object in git, the field managers whose fields the applier cannot remove.

With these, `diff` knows which removals will not happen. They hold the names of fields, and no values.
"""

import json
from collections.abc import Container, Mapping

from gen.apiserver.managed_fields import FieldTree
from gen.errors import InputError
from gen.kube.objects import Ref
from gen.model.layout import Layout
from gen.model.parsing import FORMAT_VERSION, check_version

# Each manager's name, with its fields. One manager may have several entries.
Held = list[tuple[str, FieldTree]]

_ENCODER = json.JSONEncoder(separators=(",", ":"))


def parse_held(text: str, source: str, wanted: Container[Ref]) -> dict[Ref, Held]:
    """Return what a file says of the wanted objects."""
    found = {}
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            entry = json.loads(line.strip() or "{}")
            check_version(entry, source)
            if "object" in entry and (ref := Ref.parse(entry["object"])) in wanted:
                found[ref] = [(str(name), dict(tree)) for name, tree in entry["managers"]]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(
                f"{source}:{number}: not a line that gitops-gen wrote", "Delete the file, and run `gitops-gen observe`."
            ) from None
    return found


def held_files(held: Mapping[Ref, Held], layout: Layout) -> dict[str, str]:
    """Return the text of the files, by path: one for each namespace, with one line for each object."""
    lines: dict[str, list[str]] = {}
    for ref, managers in sorted(held.items()):
        if ref.namespace not in lines:
            lines[ref.namespace] = [_ENCODER.encode({"version": FORMAT_VERSION})]
        lines[ref.namespace].append(_ENCODER.encode({"object": ref.key, "managers": managers}))
    return {layout.held_file(namespace): "\n".join(entries) + "\n" for namespace, entries in lines.items()}
