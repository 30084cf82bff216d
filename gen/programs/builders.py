"""Takes an app's objects from a local Helm chart or kustomize directory, through the real programs."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gen import yaml
from gen.errors import InputError
from gen.kube.differences import differences
from gen.kube.objects import Obj, Ref, objects_in
from gen.kube.paths import show
from gen.programs import process


def from_kustomize(root: Path, directory: str) -> list[Obj]:
    return _objects(["kustomize", "build", str(root / directory)], root, directory)


def from_helm(root: Path, chart: str, release: str, namespace: str, values: Mapping[str, Any]) -> list[Obj]:
    """Runs the chart twice, in different seconds and time zones, since `render` must give equal bytes every time."""
    flags = ["--include-crds", "--skip-tests", f"--namespace={namespace}", "--values=-"]
    command, stdin = ["helm", "template", *flags, "--", release, str(root / chart)], json.dumps(values).encode()
    first = _objects(command, root, chart, stdin, {"TZ": "Etc/GMT+12"})
    time.sleep(1 - time.time() % 1)
    second = _objects(command, root, chart, stdin, {"TZ": "Etc/GMT-14"})
    if first != second:
        pairs = ((one, other) for one, other in zip(first, second, strict=False) if one != other)
        places = (
            f"{Ref.of(one)}, {show(each.path)}"
            for one, other in pairs
            for each in differences(Ref.of(one).kind, one, other)
        )
        raise InputError(
            f"the chart {chart} gives another result each time: {next(places, 'other objects')}",
            "Set the value that it makes up, or point it at an existing Secret.",
        )
    return first


def _objects(
    command: Sequence[str], root: Path, shown: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> list[Obj]:
    source = f"the output of {shown}"
    text = process.run(command, root, f"Mend {shown}, or the values that the overlay gives it.", stdin, env)
    return [obj for line, document in yaml.load_all(text, source) for obj in objects_in(document, f"{source}:{line}")]
