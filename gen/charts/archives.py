"""A chart's files, in memory: packs and unpacks its archive, and reads its metadata and default values."""

import gzip
import io
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gen import yaml
from gen.errors import InputError
from gen.kube.objects import Obj, dig
from gen.kube.paths import find
from gen.model.values import merge_values

# The content of each file, by its path inside the chart.
ChartFiles = Mapping[str, bytes]

METADATA_FILE = "Chart.yaml"
VALUES_FILE = "values.yaml"
TEMPLATES = "templates/"
CRDS = "crds/"
SUBCHARTS = "charts/"
_TEMPLATE_PATH = re.compile(f"({SUBCHARTS}[^/]+/)*{TEMPLATES}")
_UNPACKED_LIMIT = 100 << 20  # which is Helm's own


def unpack(archive: bytes, source: str) -> dict[str, bytes]:
    """Return the files of an archive. `source` names it in errors."""
    files = {}
    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as tar:
            for member in tar:
                size += member.size
                if size > _UNPACKED_LIMIT:
                    problem = f"{source} unpacks to more than the limit of {_UNPACKED_LIMIT >> 20} MiB"
                    raise InputError(problem, "Helm refuses such a chart too.")
                _, *parts = member.name.split("/")
                if ".." in parts or "" in parts[:-1]:
                    raise InputError(f"{source} has a file outside the chart", "Do not use it.")
                if parts and member.isfile() and (content := tar.extractfile(member)):
                    files["/".join(parts)] = content.read()
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{source} is not the archive of a chart", "Restore it, or fetch it again.") from None
    return files


def pack(files: ChartFiles, name: str) -> bytes:
    """Return an archive that depends on the files alone."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, content in sorted(files.items()):
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), mtime=0)


def with_edited_files(
    files: ChartFiles, edit: Callable[[bytes], bytes], *, only_templates: bool = False
) -> dict[str, bytes]:
    """Return the chart with each file edited, those in the archives of its subcharts too.

    A chart can read any of its files as data, except for its templates.
    """
    edited = {}
    for path, content in files.items():
        if _is_packed_subchart(path):
            inner = unpack(content, path)
            edited_inner = with_edited_files(inner, edit, only_templates=only_templates)
            edited[path] = content if edited_inner == inner else pack(edited_inner, "subchart")
        elif only_templates and not _TEMPLATE_PATH.match(path):
            edited[path] = content
        else:
            edited[path] = edit(content)
    return edited


def contents(files: ChartFiles) -> Iterator[bytes]:
    """Yield the content of each file of the chart and of its subcharts."""
    for path, content in files.items():
        if _is_packed_subchart(path):
            yield from contents(unpack(content, path))
        else:
            yield content


def metadata_of(files: ChartFiles, source: str) -> Obj:
    metadata = _data_in(files, METADATA_FILE, source)
    if "name" not in metadata or "version" not in metadata:
        raise InputError(
            f"{source} has no {METADATA_FILE} with a name and a version", "Name the chart's own directory."
        )
    return metadata


def own_defaults(files: ChartFiles, source: str) -> Obj:
    return _data_in(files, VALUES_FILE, source)


def all_defaults(files: ChartFiles, source: str) -> Obj:
    """Return the default values of the chart, over those of its subcharts."""
    dependencies = [each for _, each in find(metadata_of(files, source), "dependencies[]")]
    below: Obj = {}
    for subchart in _subcharts(files):
        name = metadata_of(subchart, source)["name"]
        keys = [dig(each, "alias") or name for each in dependencies if dig(each, "name") == name]
        below |= dict.fromkeys(keys or [name], all_defaults(subchart, source))
    merged: Obj = merge_values(below, own_defaults(files, source))
    return merged


def _subcharts(files: ChartFiles) -> Iterator[ChartFiles]:
    directories: dict[str, dict[str, bytes]] = defaultdict(dict)
    for path, content in files.items():
        if not path.startswith(SUBCHARTS):
            continue
        name, _, inner_path = path.removeprefix(SUBCHARTS).partition("/")
        if inner_path:
            directories[name][inner_path] = content
        elif _is_packed_subchart(path):
            yield unpack(content, path)
    yield from (inner for inner in directories.values() if METADATA_FILE in inner)


def _is_packed_subchart(path: str) -> bool:
    return path.endswith(".tgz") and f"/{path}".rpartition("/")[0].endswith("/charts")


def _data_in(files: ChartFiles, path: str, source: str) -> Obj:
    text = files.get(path, b"").decode(errors="replace")
    data: Any = {}
    for _, document in yaml.load_all(text, f"{path} of {source}", last_key_wins=True):
        data = merge_values(data, document)
    return data if isinstance(data, dict) else {}
