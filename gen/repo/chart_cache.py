"""Keeps rendered charts in the project's cache, by all that they were made from."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from gen.charts.archives import ChartFiles
from gen.kube.objects import Obj
from gen.model.rendered_charts import ChartObject, RenderedChart
from gen.programs import helm
from gen.repo.cache import Cache


@dataclass(frozen=True)
class ChartCache:
    cache: Cache

    def name_for(self, chart: bytes | ChartFiles, *other_inputs: object) -> str:
        """Return the name of the entry for an archive, or for a chart's files."""
        content = _digest(chart) if isinstance(chart, bytes) else {path: _digest(chart[path]) for path in chart}
        inputs = json.dumps([self._helm, content, *other_inputs], sort_keys=True, default=vars)
        return f"chart {_digest(inputs.encode())}"

    def load(self, name: str) -> RenderedChart | None:
        stored = self.cache.load(name)
        if stored is None:
            return None
        return RenderedChart(**stored | {"objects": tuple(map(_chart_object, stored["objects"]))})

    def store(self, name: str, chart: RenderedChart) -> None:
        """Keep a chart, unless that would keep a Secret's value."""
        if any(each.repeats_a_secret for each in chart.objects):
            return
        self.cache.store(name, vars(chart) | {"objects": [vars(each) for each in chart.objects]})

    @cached_property
    def _helm(self) -> str:
        return helm.identity()


def _chart_object(stored: Obj) -> ChartObject:
    """Return the object with its tuples, which JSON has made lists."""
    fields: Obj = {field: tuple(value) if isinstance(value, list) else value for field, value in stored.items()}
    return ChartObject(**fields)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
