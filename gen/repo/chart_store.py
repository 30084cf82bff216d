"""The charts in a project: reads one, checks its digest, and says which files keep a new one."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import with_config

from gen import yaml
from gen.charts import archives
from gen.charts.archives import ChartFiles
from gen.errors import InputError
from gen.fields import FILE_RULES
from gen.model import layout, parsing
from gen.model.chart_settings import Chart
from gen.repo.disk import reporting
from gen.repo.project import Environment, Project

_HEADER = "# Where the archive beside this file came from, written by gitops-gen. Do not edit.\n"
_IGNORE_FILE = ".helmignore"


@with_config(FILE_RULES)
@dataclass(frozen=True, kw_only=True)
class ArchiveLock:
    version: int = parsing.FORMAT_VERSION
    repo: str = ""  # empty for a chart that was rebuilt from a release's record
    sha256: str


def path_of_chart(environment: Environment, chart: Chart) -> str:
    """Return where a chart is kept, from the project's root. It may not have been fetched yet."""
    if chart.chart:
        return environment.resolve(chart.chart, may_be_missing=bool(chart.name))
    return chart.default_archive


def read_lock(project: Project, archive_path: str) -> ArchiveLock | None:
    path = layout.archive_lock(archive_path)
    return parsing.parse(ArchiveLock, project.read(path), path) if project.exists(path) else None


def read_archive(project: Project, path: str) -> bytes:
    with reporting("read", path):
        archive = (project.root / path).read_bytes()
    lock = read_lock(project, path)
    if lock and lock.sha256 != hashlib.sha256(archive).hexdigest():
        raise InputError(
            f"{path} does not have the digest that {layout.archive_lock(path)} gives it",
            "Restore it from git, or delete it and run `gitops-gen helm pull`.",
        )
    return archive


def read_chart(project: Project, path: str) -> ChartFiles:
    """Return the files of an archive or a directory."""
    return unpacked(read_stored_chart(project, path), path)


def read_stored_chart(project: Project, path: str) -> bytes | ChartFiles:
    """Return an archive as it is, or the files of a directory."""
    if not project.exists(path):
        raise InputError(f"there is no {path}", "Run `gitops-gen helm pull`, and commit what it fetches.")
    if not (project.root / path).is_dir():
        return read_archive(project, path)
    files = {}
    with reporting("read", path):
        for parent, directories, names in os.walk(project.root / path, followlinks=True):
            directories[:] = [name for name in directories if name not in (".git", layout.SCRATCH)]
            for file in (Path(parent, name) for name in names):
                if file.is_file():
                    files[file.relative_to(project.root / path).as_posix()] = file.read_bytes()
    return files


def unpacked(chart: bytes | ChartFiles, source: str) -> ChartFiles:
    return files_in_archive(chart, source) if isinstance(chart, bytes) else chart


def files_in_archive(archive: bytes, source: str) -> dict[str, bytes]:
    """Return an archive's files, fit to be run as a directory. Only there would Helm heed the list of ignored ones."""
    files = archives.unpack(archive, source)
    files.pop(_IGNORE_FILE, None)
    return files


def files_to_keep(path: str, archive: bytes, repo: str) -> dict[str, str | bytes]:
    """Return the files that keep an archive. The lock comes first, so that no archive is ever without one."""
    lock = {"version": parsing.FORMAT_VERSION} | ({"repo": repo} if repo else {})
    lock["sha256"] = hashlib.sha256(archive).hexdigest()
    return {layout.archive_lock(path): _HEADER + yaml.dump(lock), path: archive}
