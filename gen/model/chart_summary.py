"""`manifests/ENV/charts/APP.summary`: what a reviewer must know of a chart, and its manifests do not show."""

from collections.abc import Collection
from dataclasses import dataclass, field

from pydantic import with_config

from gen import yaml
from gen.fields import FILE_RULES, RefKey
from gen.model import parsing
from gen.model.documents import GENERATED


@dataclass(frozen=True, kw_only=True)
class SecretSummary:
    """A Secret that the chart has, and that is not rendered."""

    keys: dict[str, str] = field(default_factory=dict)  # with a digest of what is not made up in each value
    is_in_git: bool = False  # whether an adopted file has it, or stands in for it
    needs_withheld_values: bool = False


@with_config(FILE_RULES)
@dataclass(frozen=True, kw_only=True)
class ChartSummary:
    chart: str
    chart_version: str
    release: str  # NAMESPACE/NAME
    secrets: dict[RefKey, SecretSummary] = field(default_factory=dict)
    certificates: dict[RefKey, tuple[str, ...]] = field(default_factory=dict)  # the made-up fields of other objects

    @classmethod
    def parse(cls, text: str, source: str) -> "ChartSummary":
        return parsing.parse(cls, text, source)

    def can_be_made_without_cluster(self, known_live: Collection[str]) -> bool:
        """Say whether all of its Secrets can be made in one run, so that they fit each other, from git alone."""
        is_begun = bool(known_live) or any(secret.is_in_git for secret in self.secrets.values())
        return not (is_begun or self.certificates or any(each.needs_withheld_values for each in self.secrets.values()))

    def text(self) -> str:
        return GENERATED + yaml.dump(parsing.to_data(self))
