"""Prints the tables of docs/performance.md."""

import shutil
import signal
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

from lab import tools
from lab.bench import environments, fleet
from lab.bench.measuring import Command
from lab.controlplane import ControlPlane, control_plane

KUSTOMIZE = "ls -d manifests/prod/apps/* | xargs -P 2 -n 1 kustomize build"
KUBECTL_GET = f"kubectl get {fleet.KINDS} -A -o yaml"
KUBECTL_DIFF = "kubectl diff --server-side --force-conflicts -f ../all.yaml"
ENVIRONMENTS = (5, 10, 25, 50)

# Readies the project for a command, which is then measured.
Job = Callable[[], Command]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


@dataclass(frozen=True)
class Bench:
    plane: ControlPlane
    project: Path
    runs: int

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

    def render(self) -> Command:
        shutil.rmtree(self.project / "manifests")
        return self.command("gitops-gen render")

    def edit_one_line(self) -> None:
        self.command("git config gc.autoDetach false").run()  # or git would repack beside the next job
        self.command("gitops-gen commit").run()
        self.command("sed -i s/:1.0/:1.1/ overlays/prod/adopted/team-0/deployment_service-0.yaml").run()

    def diff(self) -> Command:
        return self.command("gitops-gen diff --exit-code", 1)

    def plan(self) -> Command:
        return self.command("gitops-gen plan prod", 1)


def _against_peers(bench: Bench) -> list[Cost]:
    adopt, get = bench.costs(bench.adopt, lambda: bench.command(KUBECTL_GET))
    bench.edit_one_line()
    render, diff, build = bench.costs(bench.render, bench.diff, lambda: bench.command(KUSTOMIZE))
    bench.command("for app in manifests/prod/apps/*; do kustomize build $app; echo ---; done > ../all.yaml").run()
    plan, dry_run = bench.costs(bench.plan, lambda: bench.command(KUBECTL_DIFF, 1))
    click.echo("| Job | Ours | Peer | Peer's | Ratio | At most | Met |\n|---|---|---|---|---|---|---|")
    for job, ours, peer, theirs, unit, target in (
        ("`adopt -A`", adopt.seconds, "`kubectl get -o yaml`", get.seconds, "s", 1.5),
        ("`adopt -A`, memory", adopt.mebibytes, "the same", get.mebibytes, "MiB", 1),
        ("`render` from nothing", render.seconds, "`kustomize build`, two at a time", build.seconds, "s", 1),
        ("`diff` after a one-line edit", diff.seconds, "the same", build.seconds, "s", 0.25),
        ("`plan`", plan.seconds, "`kubectl diff --server-side`", dry_run.seconds, "s", 0.15),
    ):
        is_met = "yes" if ours / theirs <= target else "no"
        click.echo(
            f"| {job} | {ours:.1f} {unit} | {peer} | {theirs:.1f} {unit} | {ours / theirs:.2f} | {target} | {is_met} |"
        )
    return [adopt, render, diff, plan]


def _alone(bench: Bench) -> list[Cost]:
    adopt = bench.costs(bench.adopt)
    bench.edit_one_line()
    return adopt + bench.costs(bench.render, bench.diff, bench.plan)


def _factor(scratch: Path, runs: int) -> None:
    """Time `factor` beside kustomize's build of the same environments' output. It needs no control plane."""
    project, env = scratch / "environments", tools.environment(scratch)
    click.echo(
        "| Environments of 200 objects | `factor` | For each | `kustomize build` | Ratio |\n|---|---|---|---|---|"
    )
    for count in ENVIRONMENTS:
        rounds = []
        for _ in range(runs):
            environments.write_project(project, count)
            ours = Command("gitops-gen factor", project, env).seconds()
            Command("gitops-gen render", project, env).run()
            rounds.append((ours, Command(KUSTOMIZE.replace("prod", "*"), project, env).seconds()))
        ours, theirs = map(median, zip(*rounds, strict=True))
        click.echo(f"| {count} | {ours:.1f} s | {ours / count:.2f} s | {theirs:.1f} s | {ours / theirs:.1f} |")


@click.command()
@click.option("--objects", default=10_000, help="In the cluster. Growth is shown at a tenth, and ten times, of this.")
@click.option("--runs", default=3, help="Of each job, for the median.")
@click.option("--only-factor", is_flag=True, help="Only the table for `factor`.")
def main(objects: int, runs: int, only_factor: bool) -> None:
    with TemporaryDirectory() as scratch:
        _factor(Path(scratch), runs)
    if only_factor:
        return
    click.echo()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the control plane is stopped
    sizes = (objects // 10, objects, objects * 10)
    with TemporaryDirectory() as scratch, control_plane(Path(scratch, "plane")) as plane:
        bench, dump = Bench(plane, Path(scratch, "project"), runs), Path(scratch, "dump.json")
        fleet.fill(plane, 0, sizes[0])
        small = _alone(bench)
        fleet.fill(plane, sizes[0], objects)
        large = _against_peers(bench)
        growth = {job: costs for job, *costs in zip(("adopt -A", "render", "diff", "plan"), small, large, strict=True)}
        growth["adopt --from"] = []
        for size in sizes:
            fleet.write_dump(plane, dump, size)
            growth["adopt --from"] += replace(bench, runs=1).costs(lambda: bench.adopt(f"--from {dump}"))
    click.echo(f"\n| Objects | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|---|---|---|")
    for job, costs in growth.items():
        cells = [f"{cost.seconds:.1f} s, {cost.mebibytes:.0f} MiB" for cost in costs]
        click.echo(f"| `{job}` | {' | '.join([*cells, ''][:3])} |")


main()
