"""Adopts a small untidy installation from a throwaway control plane, into a new repository in `.demo/`."""

import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from lab import shop, tools
from lab.controlplane import control_plane
from lab.flux import Flux

DIRECTORY = tools.PREFIX.with_name(".demo")


@dataclass(frozen=True)
class Shell:
    directory: Path
    env: Mapping[str, str]

    def show(self, command: str, status: int = 0) -> None:
        click.secho(f"\n$ {command}", bold=True)
        ended = subprocess.run(shlex.split(command), cwd=self.directory, env=self.env).returncode
        if ended != status:
            sys.exit(f"The demo stops here: that command ended with status {ended}.")


def tour(directory: Path, *, live: bool) -> None:
    with TemporaryDirectory() as scratch:
        if not live:
            shutil.copy(shop.DUMP, directory)
            _adopt(Shell(directory, tools.environment(Path(scratch))), f"--from {shop.DUMP.name}")
            return
        click.echo("Starting etcd, kube-apiserver and kube-controller-manager on loopback, and installing a shop.")
        with control_plane(Path(scratch)) as plane:
            shop.install(plane)
            shell = Shell(directory, plane.env)
            _adopt(shell, "")
            _hotfix(shell, Flux(plane))


def _adopt(shell: Shell, source: str) -> None:
    shell.show("git init --quiet --initial-branch=main")
    shell.show("gitops-gen init prod --applier flux --repo-url https://git.example.com/platform.git")
    shell.show(f"gitops-gen adopt prod -A {source}")
    shell.show("cat overlays/prod/adopted/shop/deployment_web.yaml")
    shell.show(f"gitops-gen explain prod configmap/legacy {source}")
    shell.show("gitops-gen commit")


def _hotfix(shell: Shell, flux: Flux) -> None:
    click.secho("\nFlux takes over, as a replay of its steps. Then somebody mends production by hand.", bold=True)
    if failures := flux.sync(shell.directory):
        sys.exit(f"The demo stops here: {failures}")
    shell.show("kubectl -n shop set image deployment/web web=example.com/shop/web:1.4.1")
    shell.show("gitops-gen plan prod", status=1)
    shell.show("gitops-gen adopt prod --refresh")
    shell.show("git --no-pager diff overlays/prod/adopted")
    shell.show("gitops-gen commit")


@click.command()
@click.option("--save-dump", is_flag=True, help="Only renew the dump that stands in for a control plane.")
def main(save_dump: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the control plane is stopped
    if save_dump:
        with TemporaryDirectory() as scratch, control_plane(Path(scratch)) as plane:
            shop.install(plane)
            shop.DUMP.write_text(shop.dump(plane))
        return
    shutil.rmtree(DIRECTORY, ignore_errors=True)
    DIRECTORY.mkdir()
    if reason := tools.unavailable():
        click.echo(f"Reading a saved dump, because {reason}")
    tour(DIRECTORY, live=not reason)
    click.echo(f"\nThe repository is in {DIRECTORY.name}/. Nothing is left running.")


if __name__ == "__main__":
    main()
