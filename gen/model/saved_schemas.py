"""`state/schemas/`: which API versions the cluster serves, and the schemas of the kinds in use."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from gen.errors import InputError
from gen.kube.objects import Obj
from gen.model.layout import Layout
from gen.model.parsing import FORMAT_VERSION, check_version


@dataclass(frozen=True)
class SavedSchemas:
    served: Mapping[str, list[str]] | None = None  # each kind's versions; None if no cluster has been read
    by_api_version: Mapping[str, Obj] = field(default_factory=dict)

    @classmethod
    def parse(cls, texts: Mapping[str, str], layout: Layout) -> "SavedSchemas":
        """Read them from the text of each file, by its path."""
        served = None
        by_api_version = {}
        for path, text in texts.items():
            try:
                data = json.loads(text)
                check_version(data, path)
                if path == layout.served:
                    served = dict(data["served"])
                else:
                    by_api_version[data["apiVersion"]] = {key: dict(data[key]) for key in ("kinds", "definitions")}
            except (ValueError, LookupError, TypeError, RecursionError):
                raise InputError(
                    f"{path} is not as gitops-gen wrote it", "Delete it, and run `gitops-gen observe`."
                ) from None
        return cls(served, by_api_version)

    def files(self, layout: Layout) -> dict[str, str]:
        """Return the text of each file, by its path."""
        files = {}
        if self.served is not None:
            files[layout.served] = _json_text({}, "served", self.served)
        for api_version, schemas in self.by_api_version.items():
            head = {"apiVersion": api_version, "kinds": schemas["kinds"]}
            files[layout.schema_file(api_version)] = _json_text(head, "definitions", schemas["definitions"])
        return files


def _json_text(head: Obj, name: str, entries: Mapping[str, object]) -> str:
    """Return JSON that has `head` on its first line, and then a line for each of the entries under `name`."""
    lines = (
        f"{json.dumps(key)}:{json.dumps(value, sort_keys=True, separators=(',', ':'))}"
        for key, value in sorted(entries.items())
    )
    start = json.dumps({"version": FORMAT_VERSION} | head, sort_keys=True).removesuffix("}")
    return f'{start}, "{name}": {{\n' + ",\n".join(lines) + "\n}}\n"
