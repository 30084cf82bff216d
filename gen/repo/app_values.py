"""An app's values: which file gives each, which fields it sets, and how it is changed for one environment."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

from gen import yaml
from gen.adopt.overlay_edits import own_setting, with_own_settings
from gen.charts import archives
from gen.charts.archives import ChartFiles
from gen.charts.placeholders import is_mark
from gen.errors import GenError
from gen.kube.objects import Obj, dig
from gen.kube.paths import ABSENT, Path, format_path, get, leaves, with_value
from gen.kube.text_patterns import Slot
from gen.model import layout
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.model.values import merge_values
from gen.render.field_origins import fields_from_source
from gen.render.gathering import gather_app
from gen.render.probing import FieldOf, Pattern, Probe, could_set
from gen.repo.building import build_charts, parse_values
from gen.repo.chart_store import read_chart
from gen.repo.project import Environment

_MOST_CHART_PROBES = 24  # each runs helm several times


@dataclass(frozen=True)
class AppValues:
    """A value's path starts in the app's settings, as in `values.web.tag` or `instances.a.values.size`."""

    environment: Environment
    sources: Sources
    app: str
    new_charts: Mapping[str, ChartFiles]  # those that are not on disk yet, by path

    @cached_property
    def _layers(self) -> list[tuple[str, Obj]]:
        """Each file that gives values, with the app's settings in it. Each goes over those before it."""
        sources, project = self.sources, self.environment.project
        settings = sources.overlay.apps[self.app]
        layers: list[tuple[str, Obj]] = []
        if settings.template:
            layers.append((layout.template_spec(settings.template), {"values": sources.spec_of(self.app).values}))
        if chart := sources.charts.get(self.app):
            files = self.new_charts.get(chart.path) or read_chart(project, chart.path)
            layers.append((chart.path, {"values": archives.all_defaults(files, chart.path)}))
        for path in map(self.environment.resolve, settings.values_files):
            layers.append((path, {"values": parse_values(project.read(path), path)}))
        overlays = [(base.source, base.data) for base in sources.overlay_bases]
        for path, data in (*overlays, (sources.layout.overlay, own_setting(sources))):
            layers.append((path, dig(data, "apps", self.app) or {}))
        return layers

    @cached_property
    def _merged(self) -> Obj:
        merged: Obj = reduce(merge_values, (data for _, data in self._layers))
        return merged

    def file_that_gives(self, path: Path) -> str:
        return next(file for file, data in reversed(self._layers) if get(data, path) is not ABSENT)

    def describe(self, path: Path) -> str:
        return f"value {format_path(path[1:] if path[0] == 'values' else path)} in {self.file_that_gives(path)}"

    def with_values(self, values: Mapping[Path, Any]) -> "AppValues":
        """Change values for this environment alone: in its own file of values that gives them, or in its overlay."""
        project, sources = self.environment.project, self.sources
        merged, own = self._merged, own_setting(sources)
        for path, value in values.items():
            file = self.file_that_gives(path)
            merged = with_value(merged, path, value)
            path = path[: next((index for index, step in enumerate(path) if isinstance(step, int)), None)]
            if file.startswith(f"{sources.layout.directory}/") and file in self._values_files:
                text = project.read(file)
                data = next(
                    data for _, data in reversed(yaml.load_all(text, file)) if get(data, path[1:]) is not ABSENT
                )
                project = project.after(
                    {file: yaml.edit(text, file, data, with_value(data, path[1:], get(merged, path)))}
                )
            else:
                own = with_value(own, ("apps", self.app, *path), get(merged, path))
        environment = replace(self.environment, project=project)
        sources = build_charts(environment, with_own_settings(sources, own), self.new_charts, only=self.app)
        return replace(self, environment=environment, sources=sources)

    @property
    def _values_files(self) -> list[str]:
        return [self.environment.resolve(path) for path in self.sources.overlay.apps[self.app].values_files]

    def trace(self, fields: Sequence[FieldOf], *, with_chart_defaults: bool = True) -> dict[FieldOf, Pattern]:
        """Return how values make each of these fields of the app's source, for the fields that any value reaches."""
        if not (self.app in self.sources.charts or self.sources.template_of(self.app)):
            return {}
        before = {manifest.ref: manifest.obj for manifest in gather_app(self.sources, self.app)}
        fields = [field for field in fields if field.ref in before]
        candidates = dict(
            self._candidates({field: get(before[field.ref], field.path) for field in fields}, with_chart_defaults)
        )
        switches = [path for path, value in candidates.items() if isinstance(value, bool)]
        waiting = [[path for path in candidates if path not in switches], *([path] for path in switches)]
        found: dict[FieldOf, Pattern] = {}
        probes = 0
        while waiting and not (self.app in self.sources.charts and probes >= _MOST_CHART_PROBES):
            paths = waiting.pop(0)
            if not paths:
                continue
            probes += 1
            probe = Probe({path: candidates[path] for path in paths})
            try:
                probed = gather_app(self.with_values(probe.marked).sources, self.app)
            except GenError:  # a mark is no legal value here
                patterns = None
            else:
                patterns = probe.read(fields, before, (manifest.obj for manifest in probed))
            if patterns is not None:
                found = patterns | found
            elif len(paths) > 1:
                waiting = [paths[: len(paths) // 2], paths[len(paths) // 2 :], *waiting]
        return found

    def behind_fields(self, manifest: Manifest) -> dict[str, tuple[str, ...]]:
        """Describe the values that set each field of one of the app's objects. A chart's own defaults are left out."""
        fields = fields_from_source(manifest)
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for field, pattern in self.trace(list(fields), with_chart_defaults=False).items():
            found[fields[field]] |= {self.describe(part.name): None for part in pattern if isinstance(part, Slot)}
        return {name: tuple(values) for name, values in found.items()}

    def _candidates(self, fields: Mapping[FieldOf, Any], with_chart_defaults: bool) -> Iterator[tuple[Path, Any]]:
        """Yield the values that show in any of these fields."""
        chart = self.sources.charts.get(self.app)
        names = {str(field.path[-1]).lower() for field in fields}
        for path, value in leaves({key: self._merged[key] for key in ("values", "instances") if key in self._merged}):
            if "values" not in path[:3] or isinstance(value, dict | list) or is_mark(value):
                continue
            name = str(path[-1]).lower()
            if chart and self.file_that_gives(path) == chart.path:
                if not with_chart_defaults:
                    continue
                if value in ("", None) or isinstance(value, bool):
                    # A chart has hundreds of these. An empty tag stands for the chart's own version.
                    if name in names or (name == "tag" and "image" in names):
                        yield path, value
                    continue
            if any(could_set(value, field) for field in fields.values()):
                yield path, value
