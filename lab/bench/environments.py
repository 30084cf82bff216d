"""The project that `factor` is timed on: environments that each have one namespace of the benchmark's objects."""

import shutil
from pathlib import Path
from statistics import median

import click

from gen import yaml
from gen.kube.objects import Ref
from gen.kube.paths import with_value
from gen.model.documents import dump_object
from gen.model.layout import Layout
from lab import tools
from lab.bench.fleet import SETS, one_set
from lab.bench.measuring import KUSTOMIZE, Command

_CONTAINER = ("spec", "template", "spec", "containers", 0)


def write_project(root: Path, environments: int) -> None:
    """Each has a namespace of its own. Tags, replicas and a setting vary, and so does one Deployment in ten."""
    shutil.rmtree(root, ignore_errors=True)
    for number in range(environments):
        layout, namespace = Layout(f"site-{number}"), f"shop-site-{number}"
        overlay = {"version": 1, "applier": {"type": "flux"}, "repo": {"url": "https://git.example.com/platform.git"}}
        files = {layout.overlay: yaml.dump(overlay)}
        for index in range(SETS):
            for obj in one_set(namespace, f"service-{index}"):
                if obj["kind"] == "Deployment":
                    obj = with_value(
                        obj, (*_CONTAINER, "image"), f"example.com/service-{index}:1.{(number + index) % 3}"
                    )
                    obj = with_value(obj, ("spec", "replicas"), 2 + number * index % 4)
                    if (number + index) % 10 == 0:
                        obj = with_value(obj, (*_CONTAINER, "workingDir"), f"/srv/{number}")
                if obj["kind"] == "ConfigMap" and number % 5 == 0:
                    obj = with_value(obj, ("data", "LOG_LEVEL"), "debug")
                files[layout.adopted_file(Ref.of(obj), namespace)] = dump_object(obj)
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)


def print_table(scratch: Path, runs: int) -> None:
    """Time `factor` beside kustomize's build of the same environments' output. It needs no control plane."""
    project, env = scratch / "environments", tools.environment(scratch)
    click.echo(
        "| Environments of 200 objects | `factor` | For each | `kustomize build` | Ratio |\n|---|---|---|---|---|"
    )
    for count in (5, 10, 25, 50):
        rounds = []
        for _ in range(runs):
            write_project(project, count)
            ours = Command("gitops-gen factor", project, env).seconds()
            Command("gitops-gen render", project, env).run()
            rounds.append((ours, Command(KUSTOMIZE.replace("prod", "*"), project, env).seconds()))
        ours, theirs = map(median, zip(*rounds, strict=True))
        click.echo(f"| {count} | {ours:.1f} s | {ours / count:.2f} s | {theirs:.1f} s | {ours / theirs:.1f} |")
