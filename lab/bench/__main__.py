"""Prints the tables of docs/performance.md."""

import shutil
import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from lab.bench import fleet
from lab.bench.measuring import Cost, measure
from lab.controlplane import ControlPlane, control_plane

KUSTOMIZE = "ls -d manifests/prod/apps/* | xargs -P 2 -n 1 kustomize build"
KUBECTL_GET = f"kubectl get {fleet.KINDS} -A -o yaml"
KUBECTL_DIFF = "kubectl diff --server-side --force-conflicts -f ../all.yaml"


@dataclass(frozen=True)
class Bench:
    plane: ControlPlane
    project: Path
    runs: int

    def run(self, command: str, *statuses: int) -> Cost:
        return measure(command, self.project, self.plane.env, statuses or (0,))

    def medians(self, *jobs: Callable[[], Cost]) -> list[Cost]:
        rounds = [[job() for job in jobs] for _ in range(self.runs)]
        return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]

    def adopt(self, *flags: str) -> Cost:
        shutil.rmtree(self.project, ignore_errors=True)
        self.project.mkdir()
        self.run("gitops-gen init prod --applier flux --repo-url https://git.example.com/platform.git")
        return self.run(" ".join(["gitops-gen adopt prod -A", *flags]))

    def render(self) -> Cost:
        shutil.rmtree(self.project / "manifests")
        return self.run("gitops-gen render")

    def edit_one_line(self) -> None:
        self.run("gitops-gen commit")
        self.run("sed -i s/:1.0/:1.1/ overlays/prod/adopted/team-0/deployment_service-0.yaml && gitops-gen render")

    def diff(self) -> Cost:
        return self.run("gitops-gen diff --exit-code", 1)

    def plan(self) -> Cost:
        return self.run("gitops-gen plan prod", 1)


def _against_peers(bench: Bench) -> dict[str, Cost]:
    adopt, get = bench.medians(bench.adopt, lambda: bench.run(KUBECTL_GET))
    bench.edit_one_line()
    render, diff, build = bench.medians(bench.render, bench.diff, lambda: bench.run(KUSTOMIZE))
    bench.run("for app in manifests/prod/apps/*; do kustomize build $app; echo ---; done > ../all.yaml")
    plan, dry_run = bench.medians(bench.plan, lambda: bench.run(KUBECTL_DIFF, 1))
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
    return {"`adopt -A`": adopt, "`render`": render, "`diff`": diff, "`plan`": plan}


def _alone(bench: Bench) -> dict[str, Cost]:
    [adopt] = bench.medians(bench.adopt)
    bench.edit_one_line()
    return dict(
        zip(
            ("`adopt -A`", "`render`", "`diff`", "`plan`"),
            (adopt, *bench.medians(bench.render, bench.diff, bench.plan)),
            strict=True,
        )
    )


@click.command()
@click.option("--objects", default=10_000, help="In the cluster. Growth is shown at a tenth, and ten times, of this.")
@click.option("--runs", default=3, help="Of each job, for the median.")
def main(objects: int, runs: int) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the control plane is stopped
    sizes = (objects // 10, objects, objects * 10)
    with TemporaryDirectory() as scratch, control_plane(Path(scratch, "plane")) as plane:
        bench, dump = Bench(plane, Path(scratch, "project"), runs), Path(scratch, "dump.json")
        fleet.fill(plane, 0, sizes[0])
        small = _alone(bench)
        fleet.fill(plane, sizes[0], objects)
        large = _against_peers(bench)
        growth: dict[str, list[Cost]] = {job: [small[job], large[job]] for job in small} | {"`adopt --from`": []}
        for size in sizes:
            fleet.write_dump(plane, dump, size)
            growth["`adopt --from`"].append(bench.adopt(f"--from {dump}"))
    click.echo(f"\n| Objects | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|---|---|---|")
    for job, costs in growth.items():
        cells = [f"{cost.seconds:.1f} s, {cost.mebibytes:.0f} MiB" for cost in costs]
        click.echo(f"| {job} | {' | '.join([*cells, ''][:3])} |")


main()
