import os
import shutil

import pytest

from lab import charts
from lab.jobs import finishing_jobs
from tests.helm.releases import Publisher, write_chart


@pytest.fixture
def chart(programs, offline):
    """Writes the chart of the app `web`."""

    def write(app=None, *args, **templates):
        shutil.rmtree(offline.root / "charts", ignore_errors=True)
        write_chart(offline.root / "charts/web", *args, **templates)
        offline.configure(apps={"web": {"helm": "../../charts/web", **(app or {})}})

    return write


@pytest.fixture
def helm_runs(programs, tmp_path, monkeypatch):
    """Puts a script on PATH that runs the link `real-helm`. Call it to count the renderings since the last call."""
    log, script, real = tmp_path / "runs", tmp_path / "helm", tmp_path / "real-helm"
    real.symlink_to(shutil.which("helm"))
    script.write_text(f'#!/bin/sh\necho "$1" >>{log}\nexec {real} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def count():
        runs = log.read_text().split().count("template")
        log.write_text("")
        return runs

    return count


@pytest.fixture
def repository(programs, tmp_path_factory):
    """An empty chart repository over HTTP."""
    with charts.http_repository(tmp_path_factory.mktemp("repository")) as served:
        yield Publisher(served, tmp_path_factory)


@pytest.fixture
def registry(programs, needs, tmp_path_factory):
    """An empty OCI registry."""
    needs(charts.registry_unavailable())
    with charts.oci_repository(tmp_path_factory.mktemp("registry")) as served:
        yield Publisher(served, tmp_path_factory)


@pytest.fixture
def new_runs(cluster, namespace):
    """Lets each Job in the test's namespace succeed. Call it for the names of those that ran since the last call."""
    with finishing_jobs(cluster, namespace) as function:
        yield function
