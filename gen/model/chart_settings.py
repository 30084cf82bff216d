"""`apps.NAME.helm` in the overlay: where an app's chart is, and how it is rendered."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from gen.fields import Model, matching
from gen.model import layout

_REPOSITORY = re.compile(r"(https?|oci)://[^/\s]+(/\S*)?")


def check_repository(url: str) -> str:
    """Return the URL of a chart repository without its final slash. Raise ValueError if it is none."""
    if not _REPOSITORY.fullmatch(url):
        raise ValueError("should be a URL that starts with https://, http:// or oci://")
    if "@" in url.split("/")[2]:
        raise ValueError("should hold no login. Give that to `helm repo add` or `helm registry login`")
    return url.rstrip("/")


# These two become a file's name.
CHART_NAME = r"[A-Za-z0-9][\w.-]*"
CHART_VERSION = r"v?\d+(\.\d+){0,2}([-+][A-Za-z0-9.+-]+)?"

_ChartName = Annotated[str, matching(CHART_NAME, "the name of a chart")]
_ChartVersion = Annotated[str, matching(CHART_VERSION, "one exact version, such as 1.2.3")]
_ReleaseName = Annotated[str, matching(r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", "a name for a release")]


class Chart(Model):
    repo: Annotated[str, AfterValidator(check_repository)] | None = None
    """Where `helm pull` finds the chart: an HTTP repository, or `oci://REGISTRY/PATH` without the chart's name."""
    name: _ChartName | None = None
    version: _ChartVersion | None = None
    chart: str | None = None
    """A directory or an archive in the project. With a name and a version, the default is charts/NAME-VERSION.tgz."""
    release_name: _ReleaseName | None = None
    """The app's name unless given."""
    hooks: bool = True
    """Whether the chart's install and upgrade hooks run."""
    create_namespace: bool = False
    """Whether the app's Namespace is rendered too."""

    @model_validator(mode="after")
    def _names_a_chart(self) -> Self:
        is_named = bool(self.name and self.version)
        if not is_named and (self.repo or self.name or self.version or not self.chart):
            raise ValueError("needs a repo, a name and a version, or else the path of a chart")
        return self

    @property
    def default_archive(self) -> str:
        return layout.chart_archive(self.name or "", self.version or "")
