"""Runs `helm template` on a temporary copy of a chart. Values reach it through a pipe."""

import json
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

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

_REPEATS_FOR_FEW_OUTCOMES = 11
_RUNS_AT_A_TIME = 3  # for one chart
_GOGC = "400"  # Helm then collects its garbage less often, which saves a sixth of its time
_LEAST_SIZE_OF_HELM = 10 << 20
_INSTALL_ADVICE = "Install helm 3 or 4 on PATH."


def identity() -> str:
    """Return a text that changes when another `helm` is installed.

    Asking takes as long as a small chart does. So only a script or a version manager is asked, whose own file does
    not change with the Helm that it runs.
    """
    found = shutil.which("helm")
    if found is None:
        raise ProgramError("cannot run helm: it is not on PATH", _INSTALL_ADVICE)
    path = Path(found).resolve()
    status = path.stat()
    file = f"{path} {status.st_size} {status.st_mtime_ns}"
    if path.stem == "helm" and status.st_size >= _LEAST_SIZE_OF_HELM:
        return file
    return f"{file} {process.run(['helm', 'version'], Path(gettempdir()), _INSTALL_ADVICE)}"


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
        return self._objects_in(self._output(self._copy(time), values, time))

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
        return None if files == self.files else replace(self, files=files, directory=self.directory / "upgrade")

    @cached_property
    def _failing_at_few_outcomes(self) -> "ChartRunner | None":
        """A runner that fails at a random function with few outcomes, if the chart's templates have one."""
        files = archives.with_edited_files(self.files, template_edits.failing_at_few_outcomes, only_templates=True)
        return None if files == self.files else replace(self, files=files, directory=self.directory / "failing")

    def _steady_objects(self, values: Obj, keeps_empty_values: bool) -> list[ChartObject]:
        """Return the objects without what the chart makes up.

        A function with few outcomes takes many runs to notice. Most charts that have one never reach it, and they
        show that by running with a failure in its place.
        """
        runs = None
        if self._failing_at_few_outcomes:
            with suppress(ProgramError):
                runs = self._failing_at_few_outcomes._runs(values)
        return steady_objects(runs or self._runs(values), self.source, keeps_empty_values=keeps_empty_values)

    def _runs(self, values: Obj) -> Runs:
        """Run the chart as often as it takes to see what it makes up."""
        filled = placeholders.fill(values)
        texts = [*archives.contents(self.files), json.dumps(values).encode()]
        repeats = _REPEATS_FOR_FEW_OUTCOMES if any(map(template_edits.names_few_outcomes, texts)) else 1
        reads_clock = any(template_edits.with_time(text, FIXED_TIME) != text for text in texts)
        objects_in = cache(self._objects_in)  # since most runs print the same
        with ThreadPoolExecutor(_RUNS_AT_A_TIME) as pool:

            def start(values: Obj, time: str = FIXED_TIME) -> Future[str]:
                return pool.submit(self._output, self._copy(time), values, time)

            first, *repeated = (start(filled.values) for _ in range(1 + repeats))
            later = start(filled.values, OTHER_TIME) if reads_clock else first
            other = start(placeholders.fill(values, "other").values) if filled.placeholders else first
            return Runs(
                objects_in(first.result()),
                [objects_in(each.result()) for each in repeated],
                objects_in(later.result()),
                objects_in(other.result()),
                filled.placeholders,
            )

    def _output(self, copy: Path, values: Obj, time: str | None) -> str:
        flags = ["--include-crds", f"--namespace={self.release.namespace}", "--values=-"]
        if self.capabilities:
            flags.append(f"--kube-version={self.capabilities.kube_version}")
            flags += [f"--api-versions={entry}" for entry in self.capabilities.api_versions]
        if time:
            values = template_edits.values_with_time(values, time)
        command = ["helm", "template", *flags, "--", self.release.name, str(copy)]
        advice = f"Mend {self.source}, or the values that the overlay gives it."
        if self.capabilities is None:
            advice += " If it asks what the cluster has, run `gitops-gen observe`, which saves that."
        env = {"TZ": "UTC", "GOGC": os.environ.get("GOGC", _GOGC)}
        return process.run(command, self.directory, advice, json.dumps(values).encode(), env)

    def _objects_in(self, output: str) -> list[Obj]:
        return objects_of(template_edits.without_time(output), f"the output of {self.source}")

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
        for parent in {path.rpartition("/")[0] for path in files}:
            (directory / parent).mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            (directory / path).write_bytes(content)
        return directory


@contextmanager
def chart_runner(
    files: ChartFiles, source: str, release: HelmRelease, capabilities: Capabilities | None
) -> Iterator[ChartRunner]:
    with TemporaryDirectory() as directory:
        yield ChartRunner(files, source, release, capabilities, Path(directory))
