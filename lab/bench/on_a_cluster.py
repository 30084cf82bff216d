"""Times the commands on a real cluster's objects, each in turn with its peer."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from gen.model import layout
from lab.bench import charts, fleet
from lab.bench.measuring import KUSTOMIZE, Command
from lab.controlplane import ControlPlane, control_plane

SMALL = 600
_KUBECTL_GET = f"kubectl get {fleet.KINDS} -A -o yaml"
_KUBECTL_DIFF = "kubectl diff --server-side --force-conflicts -f ../all.yaml"
_EDITED = "overlays/prod/adopted/team-0/deployment_service-0.yaml"

# Readies the project for a command, which is then measured.
Job = Callable[[], Command]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


class Row(NamedTuple):
    job: str
    ours: float
    peer: str
    theirs: float
    target: float  # for the ratio
    unit: str = "s"


@dataclass(frozen=True)
class Bench:
    plane: ControlPlane
    project: Path
    runs: int
    tags: Iterator[int] = field(default_factory=lambda: count(1))

    def command(self, line: str, status: int = 0) -> Command:
        return Command(line, self.project, self.plane.env, status)

    def costs(self, *jobs: Job) -> list[Cost]:
        """A first round gives the memory, and warms the caches. The others give the median time."""
        memory = [job().mebibytes() for job in jobs]
        rounds = [[job().seconds() for job in jobs] for _ in range(self.runs)]
        return list(map(Cost, map(median, zip(*rounds, strict=True)), memory))

    def adopt(self, *flags: str) -> Command:
        shutil.rmtree(self.project, ignore_errors=True)
        self.project.mkdir()
        self.command("gitops-gen init prod --applier flux --repo-url https://git.example.com/platform.git").run()
        return self.command(" ".join(["gitops-gen adopt prod -A", *flags]))

    def get(self) -> Command:
        return self.command(_KUBECTL_GET)

    def commit(self) -> None:
        self.command("git config gc.autoDetach false").run()  # or git would repack beside the next job
        self.command("gitops-gen commit").run()

    def render_from_nothing(self) -> Command:
        for directory in (layout.MANIFESTS, layout.SCRATCH):
            shutil.rmtree(self.project / directory)
        return self.command("gitops-gen render")

    def render_after_edit(self) -> Command:
        """Give one Deployment a tag that it has never had."""
        self.command(f"sed -i 's/:1[.][0-9]*$/:1.{next(self.tags)}/' {_EDITED}").run()
        return self.command("gitops-gen render")

    def diff(self) -> Command:
        return self.command("gitops-gen diff --exit-code", 1)

    def build(self) -> Command:
        return self.command(KUSTOMIZE)

    def plan(self) -> Command:
        return self.command("gitops-gen plan prod", 1)

    def dry_run(self) -> Command:
        self.command("for app in manifests/prod/apps/*; do kustomize build $app; echo ---; done > ../all.yaml").run()
        return self.command(_KUBECTL_DIFF, 1)


def print_tables(scratch: Path, objects: int, runs: int) -> None:
    """Print the table of peers, and that of time and memory at a tenth of `objects`, at that, and at ten times that."""
    sizes = (objects // 10, objects, objects * 10)
    costs: dict[str, list[Cost]] = {job: [] for job in ("adopt -A", "render", "diff", "plan", "adopt --from")}
    with control_plane(scratch / "plane") as plane:
        bench, dump = Bench(plane, scratch / "project", runs), scratch / "dump.json"
        fleet.fill(plane, 0, SMALL)
        small_rows = _small_rows(replace(bench, runs=runs * 3))  # short runs vary more
        fleet.fill(plane, SMALL, sizes[0])
        _add_costs_alone(bench, costs)
        fleet.fill(plane, sizes[0], objects)
        rows = _large_rows(bench, objects, costs)
        for size in sizes:
            fleet.write_dump(plane, dump, size)
            costs["adopt --from"] += replace(bench, runs=1).costs(lambda: bench.adopt(f"--from {dump}"))
    _print_rows([*rows, *small_rows, *_chart_rows(scratch, runs)])

    click.echo(f"\n| Objects | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|---|---|---|")
    for job, of_job in costs.items():
        cells = [f"{cost.seconds:.1f} s, {cost.mebibytes:.0f} MiB" for cost in of_job]
        click.echo(f"| `{job}` | {' | '.join([*cells, ''][:3])} |")


def _small_rows(bench: Bench) -> list[Row]:
    adopt, get = bench.costs(bench.adopt, bench.get)
    render, build = bench.costs(bench.render_after_edit, bench.build)
    return [
        Row(f"`render` after an edit, {SMALL} objects", render.seconds, "`kustomize build`", build.seconds, 1),
        Row(f"`adopt -A`, {SMALL} objects", adopt.seconds, "`kubectl get -o yaml`", get.seconds, 2),
    ]


def _add_costs_alone(bench: Bench, costs: dict[str, list[Cost]]) -> None:
    costs["adopt -A"] += bench.costs(bench.adopt)
    costs["render"] += bench.costs(bench.render_from_nothing)
    bench.commit()
    bench.render_after_edit().run()
    costs["diff"] += bench.costs(bench.diff)
    costs["plan"] += bench.costs(bench.plan)


def _large_rows(bench: Bench, objects: int, costs: dict[str, list[Cost]]) -> list[Row]:
    adopt, get = bench.costs(bench.adopt, bench.get)
    render, first_build = bench.costs(bench.render_from_nothing, bench.build)
    bench.commit()  # after that, or git would have to read again each manifest that was written anew
    edited, diff, build = bench.costs(bench.render_after_edit, bench.diff, bench.build)
    plan, dry_run = bench.costs(bench.plan, bench.dry_run)
    for job, cost in (("adopt -A", adopt), ("render", render), ("diff", diff), ("plan", plan)):
        costs[job].append(cost)
    return [
        Row(f"`adopt -A`, {objects:,} objects", adopt.seconds, "`kubectl get -o yaml`", get.seconds, 0.9),
        Row("its memory", adopt.mebibytes, "the same", get.mebibytes, 0.6, "MiB"),
        Row("`render` with no output and no cache", render.seconds, "`kustomize build`", first_build.seconds, 0.4),
        Row("`render` after a one-line edit", edited.seconds, "the same", build.seconds, 0.15),
        Row("`diff` after it", diff.seconds, "the same", build.seconds, 0.15),
        Row("`plan`", plan.seconds, "`kubectl diff --server-side`", dry_run.seconds, 0.07),
    ]


def _chart_rows(scratch: Path, runs: int) -> list[Row]:
    measured = charts.measure(scratch, runs)
    if measured is None:
        click.echo("The rows for charts are left out, since GITOPS_GEN_TEST_DATA names no public charts.\n")
        return []
    without_cache, after_change, peer = measured
    job = f"`render` of {len(charts.CHARTS)} charts with no cache"
    return [
        Row(job, without_cache, "`helm template`", peer, 1.5),
        Row("the same after one value changes", after_change, "the same", peer, 0.4),
    ]


def _print_rows(rows: list[Row]) -> None:
    click.echo("| Job | Ours | Peer | Peer's | Ratio | Target | Met |\n|---|---|---|---|---|---|---|")
    for row in rows:
        places = 2 if row.unit == "s" else 0
        ours, theirs = (f"{amount:.{places}f} {row.unit}" for amount in (row.ours, row.theirs))
        ratio = row.ours / row.theirs
        is_met = "yes" if ratio <= row.target else "no"
        click.echo(f"| {row.job} | {ours} | {row.peer} | {theirs} | {ratio:.2f} | {row.target} | {is_met} |")
