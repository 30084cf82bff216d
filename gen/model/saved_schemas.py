"""`state/schemas/`: which API versions the cluster serves, and the shapes of the kinds in use."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gen.errors import InputError
from gen.kube.objects import Obj
from gen.model.parsing import FORMAT_VERSION, check_version

_SERVED = "served.json"


@dataclass(frozen=True)
class SavedSchemas:
    served: Mapping[str, list[str]] | None = None  # each kind's versions; None if no cluster has been read
    shapes: Mapping[str, Obj] = field(default_factory=dict)  # by API version

    @classmethod
    def parse(cls, texts: Mapping[str, str]) -> "SavedSchemas":
        """From the text of each file, by its path."""
        served, shapes = None, {}
        for path, text in texts.items():
            try:
                check_version(data := json.loads(text), path)
                if path.endswith(f"/{_SERVED}"):
                    served = dict(data["served"])
                else:
                    shapes[data["apiVersion"]] = {
                        "kinds": dict(data["kinds"]),
                        "definitions": dict(data["definitions"]),
                    }
            except (ValueError, LookupError, TypeError, RecursionError):
                raise InputError(
                    f"{path} is not as gitops-gen wrote it", "Delete it, and run `gitops-gen observe`."
                ) from None
        return cls(served, shapes)

    def files(self) -> dict[str, str]:
        """By file name, with a line for each kind or definition."""
        files = {} if self.served is None else {_SERVED: _text({}, "served", self.served)}
        for api_version, shape in self.shapes.items():
            head = {"apiVersion": api_version, "kinds": shape["kinds"]}
            files[f"{re.sub(r'[^a-z0-9.-]', '_', api_version)[-200:].lstrip('.')}.json"] = _text(
                head, "definitions", shape["definitions"]
            )
        return files


def _text(head: Obj, name: str, entries: Mapping[str, object]) -> str:
    lines = (
        f"{json.dumps(key)}:{json.dumps(value, sort_keys=True, separators=(',', ':'))}"
        for key, value in sorted(entries.items())
    )
    start = json.dumps({"version": FORMAT_VERSION} | head, sort_keys=True)[:-1]
    return f'{start}, "{name}": {{\n' + ",\n".join(lines) + "\n}}\n"
