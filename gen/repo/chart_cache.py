"""Keeps rendered charts in the user's cache directory, by all that they were made from. They have no Secret's value."""

import hashlib
import json
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_cache_path
from pydantic import TypeAdapter

from gen import charts
from gen.charts.archives import ChartFiles
from gen.model.names import TOOL_NAME
from gen.model.rendered_charts import RenderedChart
from gen.programs import helm

_KEPT_SECONDS = 30 * 24 * 3600


def key_for(files: ChartFiles, *other_inputs: object) -> str:
    digest = hashlib.sha256(_own_code())
    digest.update(json.dumps([helm.identity(), *other_inputs], sort_keys=True, default=vars).encode())
    for path, content in sorted(files.items()):
        digest.update(json.dumps([path, len(content)]).encode() + content)
    return digest.hexdigest()


def load(key: str) -> RenderedChart | None:
    try:
        return _adapter().validate_python(json.loads((_directory() / key).read_bytes()))
    except (OSError, ValueError):
        return None


def store(key: str, chart: RenderedChart) -> None:
    """Keep a chart, and drop those that are a month old. A cache that cannot be written only costs time."""
    directory = _directory()
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=directory, delete=False) as file:
            json.dump(_adapter().dump_python(chart), file)
        Path(file.name).replace(directory / key)
        for path in directory.iterdir():
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


def _directory() -> Path:
    return user_cache_path(TOOL_NAME) / "charts"


@cache
def _adapter() -> TypeAdapter[RenderedChart]:
    return TypeAdapter(RenderedChart)


@cache
def _own_code() -> bytes:
    """Return the code that makes a rendered chart. A version number would miss an install from a newer commit."""
    paths = [*sorted(Path(charts.__file__).parent.glob("*.py")), Path(helm.__file__)]
    return b"".join(path.read_bytes() for path in paths)
