"""Runs the check, prints each case in which `plan` was wrong, and then the counts."""

import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from lab import tools
from lab.controlplane import ControlPlane, control_plane
from lab.sweep import gates, scoring
from lab.sweep.cases import Case, make_cases
from lab.sweep.running import run_cases
from lab.sweep.schema import read_types
from lab.sweep.trial import Result


@click.command()
@click.option("--ask-server", is_flag=True, help="Let the server check each plan, with a mutating webhook installed.")
@click.option("--seed", default=1, help="Picks among the places and the values of each field.")
@click.option("--only", default="", help="A regular expression for the fields to try, such as 'Service: '.")
@click.option(
    "--gates-off", is_flag=True, help="Try only the fields behind feature gates, on a server that drops them."
)
def main(ask_server: bool, seed: int, only: str, gates_off: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the control plane is stopped
    if reason := tools.unavailable():
        sys.exit(reason)
    results = []
    with TemporaryDirectory() as scratch:
        with control_plane(Path(scratch, "default")) as plane:
            cases = [case for case in make_cases(read_types(plane), seed) if re.search(only, case.field)]
            gated = [case for case in cases if gates.is_gated(case)]
            plain = [case for case in cases if not gates.is_gated(case)]
            results += _run(plane, gated if gates_off else plain, ask_server)
        if gated and not gates_off:
            with control_plane(Path(scratch, "gated"), feature_gates=gates.GATES_ON) as plane:
                results += _run(plane, gated, ask_server)
    for field, reason in scoring.fields_without_a_case(results).items():
        click.echo(f"no case: {field}: {_shortened(reason)}")
    for name, count in scoring.counts(results).items():
        click.echo(f"{count:>7}  {name}")
    if not gates_off and not scoring.meets_target(results, ask_server=ask_server):
        sys.exit("plan has missed more than it may")


def _run(plane: ControlPlane, cases: Sequence[Case], ask_server: bool) -> list[Result]:
    results = []
    for result in run_cases(plane, cases, plane.directory, ask_server=ask_server):
        results.append(result)
        for error, details in scoring.errors_of(result):
            click.echo(f"{error}: {result.case}: {_shortened(details)}")
        if len(results) % 1500 == 0:
            click.echo(f"{len(results)} of {len(cases)} cases", err=True)
    return results


def _shortened(message: str) -> str:
    return " ".join(message.split())[:240]


if __name__ == "__main__":
    main()
