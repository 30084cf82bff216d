"""Takes an app's objects from a chart in the project, through the real `helm`."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gen.errors import InputError
from gen.kube.differences import differences
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import format_path
from gen.model.documents import load_objects
from gen.programs import process


def template(root: Path, chart: str, release: str, namespace: str, values: Mapping[str, Any]) -> list[Obj]:
    """Return a chart's objects, and refuse a chart that makes up values.

    `render` must give equal bytes every time, so the chart runs twice, in different seconds and time zones.
    """
    flags = ["--include-crds", "--skip-tests", f"--namespace={namespace}", "--values=-"]
    command = ["helm", "template", *flags, "--", release, str(root / chart)]

    def run_in(time_zone: str) -> list[Obj]:
        advice = f"Mend {chart}, or the values that the overlay gives it."
        text = process.run(command, root, advice, json.dumps(values).encode(), {"TZ": time_zone})
        return load_objects(text, f"the output of {chart}")

    first = run_in("Etc/GMT+12")
    time.sleep(1 - time.time() % 1)
    second = run_in("Etc/GMT-14")
    if first != second:
        raise InputError(
            f"the chart {chart} gives another result each time: {_first_difference(first, second)}",
            "Set the value that it makes up, or point it at an existing Secret.",
        )
    return first


def _first_difference(first: Sequence[Obj], second: Sequence[Obj]) -> str:
    for one, other in zip(first, second, strict=False):
        if difference := next(differences(Kind.of(one), one, other), None):
            return f"{Ref.of(one)}, {format_path(difference.path)}"
    return "other objects"
