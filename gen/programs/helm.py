"""Runs `helm template` on a temporary copy of a chart. Values reach it through a pipe."""

import json
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from gen.charts import archives, placeholders, template_edits
from gen.charts.archives import ChartFiles
from gen.charts.helm_output import objects_of
from gen.charts.steadying import Runs, steady_objects
from gen.charts.template_edits import FIXED_TIME, OTHER_TIME
from gen.charts.upgrade_hooks import with_upgrade_hooks
from gen.clean.helm_marks import HelmRelease
from gen.errors import GenError, ProgramError
from gen.kube.objects import Obj
from gen.model.capabilities import Capabilities
from gen.model.rendered_charts import ChartObject, RenderedChart
from gen.programs import process

# These have so few outcomes that two runs may well agree.
_FEW_OUTCOMES = (b"randInt", b"shuffle")
_REPEATS_FOR_FEW_OUTCOMES = 11


def identity() -> str:
    """Return a text that changes when another `helm` is installed."""
    found = shutil.which("helm")
    if found is None:
        raise ProgramError("cannot run helm: it is not on PATH", "Install helm 3 or 4 on PATH.")
    path = Path(found).resolve()
    return f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}"


@dataclass(frozen=True)
class ChartRunner:
    """Runs one chart for one release."""

    files: ChartFiles
    source: str  # which names the chart in errors
    release: HelmRelease
    capabilities: Capabilities | None
    directory: Path

    def run(self, values: Obj, *, time: str | None = FIXED_TIME) -> list[Obj]:
        """Return the objects of one run, with their Secrets' values. With no `time`, the chart sees the real one."""
        flags = ["--include-crds", f"--namespace={self.release.namespace}", "--values=-"]
        if self.capabilities:
            flags.append(f"--kube-version={self.capabilities.kube_version}")
            flags += [f"--api-versions={entry}" for entry in self.capabilities.api_versions]
        if time:
            values = template_edits.values_with_time(values, time)
        command = ["helm", "template", *flags, "--", self.release.name, str(self._copy(time))]
        advice = f"Mend {self.source}, or the values that the overlay gives it."
        if self.capabilities is None:
            advice += " If it asks what the cluster has, run `gitops-gen observe`, which saves that."
        text = process.run(command, self.directory, advice, json.dumps(values).encode(), {"TZ": "UTC"})
        return objects_of(template_edits.without_time(text), f"the output of {self.source}")

    def render(self, values: Obj, *, keeps_empty_values: bool = False) -> RenderedChart:
        """Return the chart's objects and all its hooks, without what it makes up."""
        objects = self._steady_objects(values, keeps_empty_values)
        lacks_upgrade_hooks = False
        if self.on_upgrade:
            try:
                objects = with_upgrade_hooks(objects, self.on_upgrade._steady_objects(values, keeps_empty_values))
            except GenError:
                lacks_upgrade_hooks = True
        metadata = archives.metadata_of(self.files, self.source)
        return RenderedChart(
            name=str(metadata["name"]),
            version=str(metadata["version"]),
            objects=tuple(objects),
            lacks_upgrade_hooks=lacks_upgrade_hooks,
        )

    @cached_property
    def on_upgrade(self) -> "ChartRunner | None":
        """A runner that gives the hooks of an upgrade, if the chart has others for that."""
        files = archives.with_edited_files(self.files, template_edits.as_on_upgrade)
        if files == self.files:
            return None
        runner = replace(self, files=files, directory=self.directory / "upgrade")
        runner._copy(FIXED_TIME)
        return runner

    def _steady_objects(self, values: Obj, keeps_empty_values: bool) -> list[ChartObject]:
        """Run the chart as often as it takes to see what it makes up, and return the rest."""
        filled = placeholders.fill(values)
        texts = [*archives.contents(self.files), json.dumps(values).encode()]
        has_few_outcomes = any(word in text for text in texts for word in _FEW_OUTCOMES)
        reads_clock = any(template_edits.with_time(text, FIXED_TIME) != text for text in texts)
        if reads_clock:
            self._copy(OTHER_TIME)
        with ThreadPoolExecutor(2) as pool:
            repeats = _REPEATS_FOR_FEW_OUTCOMES if has_few_outcomes else 1
            first, *repeated = (pool.submit(self.run, filled.values) for _ in range(1 + repeats))
            later = pool.submit(self.run, filled.values, time=OTHER_TIME) if reads_clock else first
            other = pool.submit(self.run, placeholders.fill(values, "other").values) if filled.placeholders else first
            runs = Runs(
                first.result(),
                [each.result() for each in repeated],
                later.result(),
                other.result(),
                filled.placeholders,
            )
        return steady_objects(runs, self.source, keeps_empty_values=keeps_empty_values)

    def _copy(self, time: str | None) -> Path:
        """Return the directory of the copy that sees this time, and write it if it is not there yet."""
        directory = self.directory / (time or "now")[:4]
        if directory.exists():
            return directory
        files = self.files
        if time:
            files = archives.with_edited_files(files, partial(template_edits.with_time, time=time))
        if self.capabilities:
            served = set(self.capabilities.api_versions)
            files = archives.with_edited_files(files, partial(template_edits.with_only_apis, served=served))
        directory.mkdir(parents=True)
        for path, content in files.items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_bytes(content)
        return directory


@contextmanager
def chart_runner(
    files: ChartFiles, source: str, release: HelmRelease, capabilities: Capabilities | None
) -> Iterator[ChartRunner]:
    with TemporaryDirectory() as directory:
        runner = ChartRunner(files, source, release, capabilities, Path(directory))
        runner._copy(FIXED_TIME)  # before several threads need it
        yield runner
