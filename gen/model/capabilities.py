"""`state/capabilities.json`: what a chart may ask about the cluster."""

import json
from collections.abc import Container
from dataclasses import dataclass

from gen.errors import InputError
from gen.model.parsing import FORMAT_VERSION, check_version


@dataclass(frozen=True)
class Capabilities:
    kube_version: str
    api_versions: tuple[str, ...]  # as Helm has them: both `apps/v1` and `apps/v1/Deployment`

    @classmethod
    def parse(cls, text: str, source: str) -> "Capabilities":
        try:
            data = json.loads(text)
            check_version(data, source)
            return cls(str(data["kubeVersion"]), tuple(map(str, data["apiVersions"])))
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(
                f"{source} is not as gitops-gen wrote it", "Delete it, and run `gitops-gen observe`."
            ) from None

    def text(self) -> str:
        data = {"version": FORMAT_VERSION, "kubeVersion": self.kube_version, "apiVersions": self.api_versions}
        return json.dumps(data, indent=0) + "\n"

    def groups(self) -> set[str]:
        return {entry.partition("/")[0] for entry in self.api_versions}

    def with_groups_of(self, other: "Capabilities", groups: Container[str]) -> "Capabilities":
        kept = (entry for entry in other.api_versions if entry.partition("/")[0] in groups)
        return Capabilities(self.kube_version, tuple(sorted({*self.api_versions, *kept})))
