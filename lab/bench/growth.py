"""Times five jobs at one size and at ten times that. Linear growth gives a ratio of 10, and quadratic growth 100.

Each job is also run at size 1. That time is start-up, and is taken off the others, since it would hide the growth.
Times are CPU seconds of all processes, because only large jobs use several cores. A dump stands in for the cluster.
"""

import json
import resource
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from gen.kube.objects import Obj, Ref
from gen.kube.paths import with_value
from gen.model.documents import dump_object
from gen.model.layout import Layout
from lab import tools
from lab.bench.fleet import SETS, one_set
from lab.bench.measuring import Command

_LAYOUT = Layout("prod")
_ADOPT = "gitops-gen adopt prod -A --from ../dump.json"


@dataclass(frozen=True)
class Project:
    root: Path
    env: Mapping[str, str]

    def command(self, line: str, status: int = 0) -> Command:
        return Command(line, self.root, self.env, status)

    def start(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        self.root.mkdir(parents=True)
        self.command("gitops-gen init prod --applier flux --repo-url https://git.example.com/platform.git").run()
        self.command("git config gc.auto 0").run()  # or git would repack beside the job

    def write_dump(self, objects: Iterable[Obj]) -> None:
        dump = {"apiVersion": "v1", "kind": "List", "items": list(objects)}
        (self.root.parent / "dump.json").write_text(json.dumps(dump))

    def write_files(self, objects: Iterable[Obj]) -> None:
        """Write each object to an adopted file of its own, and render."""
        for obj in objects:
            ref = Ref.of(obj)
            path = self.root / _LAYOUT.adopted_file(ref, ref.namespace or "access")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dump_object(obj))
        self.command("gitops-gen render").run()


# Both ready a new project for a command, which is then measured.


def _refresh(project: Project, before: list[Obj], after: list[Obj]) -> Command:
    """Adopt the objects into one file, and change them in the cluster."""
    project.write_dump(before)
    project.command(_ADOPT).run()
    paths = [project.root / _LAYOUT.adopted_file(Ref.of(obj), "shop") for obj in before]
    text = "---\n".join(path.read_text() for path in paths)
    for path in paths:
        path.unlink()
    paths[0].write_text(text)
    project.write_dump(after)
    return project.command(f"{_ADOPT} --refresh && ! grep -q old {paths[0]}")


def _diff(project: Project, before: list[Obj], after: list[Obj]) -> Command:
    """Commit the objects, and change them in the working tree."""
    project.write_files(before)
    project.command("git add --all && git commit --message before").run()
    project.write_files(after)
    return project.command("gitops-gen diff --exit-code", 1)


# Each of these returns the objects of a job, with `word` in the places that change.


def _config_map(name: str, data: Obj) -> Obj:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "shop"}, "data": data}


def _documents(size: int, word: str) -> list[Obj]:
    return [_config_map(f"settings-{number}", {"mode": word}) for number in range(size)]


def _keys(size: int, word: str) -> list[Obj]:
    return [_config_map("settings", {f"setting-{number}": f"{word}-{number}" for number in range(size)})]


def _lines(size: int, word: str) -> list[Obj]:
    text = "".join(f"{'same' if number % 2 else word} {number}\n" for number in range(size))
    return [_config_map("settings", {"text": text})]


def _rules(size: int, word: str) -> list[Obj]:
    verbs = ["get", "list", "watch", "create", "update", "patch", "delete"]
    rules = [
        {"apiGroups": [f"group-{number}.example.com"], "resources": ["widgets", "gadgets"], "verbs": verbs}
        for number in range(size)
    ]
    metadata = {"name": "operator", "labels": {"mode": word}}
    return [{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": metadata, "rules": rules}]


def _objects(size: int, word: str) -> list[Obj]:
    """Every object gets a label, and the settings and the pods' labels change, which other objects depend on."""
    sets = (one_set(f"team-{number // SETS}", f"service-{number % SETS}") for number in count())
    paths = {"ConfigMap": ("data", "mode"), "Deployment": ("spec", "template", "metadata", "labels", "mode")}
    return [
        with_value(obj, paths.get(obj["kind"], ("metadata", "labels", "mode")), word)
        for obj in islice((obj for objects in sets for obj in objects), size)
    ]


class Job(NamedTuple):
    name: str
    unit: str
    size: int
    prepare: Callable[[Project, list[Obj], list[Obj]], Command]
    objects: Callable[[int, str], list[Obj]]


JOBS = (
    Job("`adopt --refresh` of one file with many documents", "documents", 300, _refresh, _documents),
    Job("`adopt --refresh` of a ConfigMap with all keys changed", "keys", 2_000, _refresh, _keys),
    Job("`diff` of a text with every other line edited", "lines", 20_000, _diff, _lines),
    Job("`diff` of a label on a ClusterRole", "rules", 1_000, _diff, _rules),
    Job("`diff` with every object changed", "objects", 500, _diff, _objects),
)


def _cpu_seconds(project: Project, job: Job, size: int) -> float:
    project.start()
    command = job.prepare(project, job.objects(size, "old"), job.objects(size, "new"))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command.run()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_table(scratch: Path, runs: int) -> None:
    """Print the median of `runs` for each job and size. Each run has a new project, so no cache helps it."""
    project = Project(scratch / "growth" / "project", tools.environment(scratch))
    click.echo("| Job | Sizes | Start-up | Small | Large | Ratio |\n|---|---|---|---|---|---|")
    for job in JOBS:
        sizes = (1, job.size, job.size * 10)
        rounds = [[_cpu_seconds(project, job, size) for size in sizes] for _ in range(runs)]
        start_up, small, large = map(median, zip(*rounds, strict=True))
        small, large = small - start_up, large - start_up
        ratio = f"{large / small:.0f}" if small > 0 else "lost in noise"
        click.echo(
            f"| {job.name} | {sizes[1]:,} and {sizes[2]:,} {job.unit} | {start_up:.2f} s "
            f"| {small:.2f} s | {large:.2f} s | {ratio} |"
        )
