"""Times `render` on twelve public charts, beside `helm template` for each of them in turn."""

import os
import shlex
import shutil
from pathlib import Path
from statistics import median

from gen import yaml
from gen.kube.paths import parse_path, with_value
from gen.model import layout
from gen.model.capabilities import Capabilities
from lab import tools
from lab.bench.measuring import Command
from lab.controlplane import control_plane

# For each chart in the public data, the value that is changed. Each is a number that shows in the output.
CHARTS = {
    "bitnami-keycloak": "replicaCount",
    "bitnami-redis": "replica.replicaCount",
    "fluent-bit": "flush",
    "harbor": "portal.replicas",
    "ingress-nginx-4.14.5": "controller.replicaCount",
    "ingress-nginx-4.15.1": "controller.replicaCount",
    "longhorn": "longhornUI.replicas",
    "nats": "podTemplate.merge.spec.terminationGracePeriodSeconds",
    "podinfo": "replicaCount",
    "prometheus": "server.replicaCount",
    "prometheus-adapter": "replicas",
    "traefik": "deployment.replicas",
}
_LAYOUT = layout.Layout("prod")


def measure(scratch: Path, runs: int) -> tuple[float, float, float] | None:
    """Return the median seconds of `render` with no cache, of `render` after one value changes, and of the peer.

    Each run changes a value of every chart in turn. Return None if GITOPS_GEN_TEST_DATA names no public charts.
    """
    data = os.environ.get("GITOPS_GEN_TEST_DATA")
    if not data or not Path(data, "charts").is_dir():
        return None
    project = write_project(scratch / "charts", Path(data, "charts").resolve())
    env = tools.environment(scratch)
    render, peer = Command("gitops-gen render", project, env), Command(_peer(project), project, env)
    without_cache, after_change, of_peer = [], [], []
    for run in range(runs):
        shutil.rmtree(project / layout.CACHE, ignore_errors=True)
        without_cache.append(render.seconds())
        of_peer.append(peer.seconds())
        for chart in CHARTS:
            _set_value(project, chart, 3 + run)
            after_change.append(render.seconds())
    return median(without_cache), median(after_change), median(of_peer)


def write_project(scratch: Path, public_charts: Path) -> Path:
    """Write a project that has an app for each chart's archive, and has observed an empty cluster."""
    project = scratch / "project"
    (project / _LAYOUT.directory).mkdir(parents=True)
    apps = {}
    for chart in CHARTS:
        package = ["helm", "package", str(public_charts / chart / "chart"), f"--destination={chart}"]
        Command(shlex.join(package), scratch, tools.environment(scratch)).run()
        (project / layout.CHARTS).mkdir(exist_ok=True)
        next((scratch / chart).iterdir()).rename(project / _archive(chart))
        _set_value(project, chart, 2)
        apps[_app(chart)] = {"helm": f"../../{_archive(chart)}", "valuesFiles": [f"../../{_values_file(chart)}"]}
    overlay = {"version": 1, "applier": {"type": "flux"}, "repo": {"url": "https://git.example.com/platform.git"}}
    (project / _LAYOUT.overlay).write_text(yaml.dump(overlay | {"apps": apps}))
    with control_plane(scratch / "plane") as plane:
        Command("git init --quiet && gitops-gen observe prod", project, plane.env).run()
    return project


def _peer(project: Path) -> str:
    """Return the command that has Helm render each chart once, with the same values and for the same cluster."""
    cluster = Capabilities.parse((project / _LAYOUT.capabilities).read_text(), _LAYOUT.capabilities)
    flags = f"--include-crds --kube-version={cluster.kube_version} --api-versions={','.join(cluster.api_versions)}"
    lines = [
        f"helm template {_app(chart)} {_archive(chart)} -n {_app(chart)} -f {_values_file(chart)} $flags"
        for chart in CHARTS
    ]
    return " && ".join([f"flags={shlex.quote(flags)}", *lines])


def _set_value(project: Path, chart: str, number: int) -> None:
    values = with_value({}, parse_path(CHARTS[chart]), number)
    if chart.startswith("ingress-nginx"):  # two of them cannot share a class
        values = with_value(values, ("controller", "ingressClassResource", "name"), _app(chart))
    (project / _values_file(chart)).write_text(yaml.dump(values))


def _app(chart: str) -> str:
    return chart.replace(".", "-")


def _archive(chart: str) -> str:
    return f"{layout.CHARTS}/{chart}.tgz"


def _values_file(chart: str) -> str:
    return f"{_LAYOUT.directory}/{chart}.yaml"
