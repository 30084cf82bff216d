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

from lab import blog, shop, tools
from lab.charts import ChartRepository, http_repository
from lab.controlplane import control_plane
from lab.flux import Flux
from lab.jobs import finishing_jobs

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
            shell = Shell(directory, tools.environment(Path(scratch)))
            _adopt(shell, f"--from {shop.DUMP.name}")
            _review(shell)
            return
        click.echo("Starting etcd, kube-apiserver and kube-controller-manager on loopback, and installing a shop.")
        with control_plane(Path(scratch)) as plane:
            shop.install(plane)
            shell = Shell(directory, plane.env)
            _adopt(shell, "")
            flux = Flux(plane)
            _hotfix(shell, flux)
            with http_repository(Path(scratch, "charts")) as repository, finishing_jobs(plane):
                _helm(shell, flux, repository)
            _review(shell)


def _adopt(shell: Shell, source: str) -> None:
    shell.show("git init --quiet --initial-branch=main")
    shell.show("gitops-gen init prod --applier flux --repo-url https://git.example.com/platform.git")
    shell.show(f"gitops-gen adopt prod -A {source}")
    shell.show("cat overlays/prod/adopted/shop/deployment_web.yaml")
    shell.show(f"gitops-gen explain prod configmap/legacy {source}")
    shell.show("gitops-gen commit")


def _hotfix(shell: Shell, flux: Flux) -> None:
    click.secho("\nFlux takes over, as a replay of its steps. Then somebody mends production by hand.", bold=True)
    _sync(shell, flux)
    shell.show("kubectl -n shop set image deployment/web web=example.com/shop/web:1.4.1")
    shell.show("gitops-gen plan prod", status=1)
    shell.show("gitops-gen adopt prod --refresh")
    shell.show("git --no-pager diff overlays/prod/adopted")
    shell.show("gitops-gen commit")


def _helm(shell: Shell, flux: Flux, repository: ChartRepository) -> None:
    click.secho("\nHelm installs a blog, and somebody tunes it. It is adopted as its chart, and upgraded.", bold=True)
    blog.install(flux.plane, repository)
    shell.show(f"gitops-gen adopt prod -n blog --charts --helm-repo {repository.url}")
    shell.show("cat overlays/prod/patches/blog/deployment_blog.yaml")
    shell.show("gitops-gen commit")
    _sync(shell, flux)
    shell.show("sh -c 'gitops-gen helm retire prod | sh'")
    shell.show("gitops-gen observe prod")
    shell.show("gitops-gen commit")
    shell.show("gitops-gen helm upgrade prod blog")
    shell.show("gitops-gen diff prod")
    shell.show("gitops-gen commit")
    _sync(shell, flux)
    shell.show("kubectl -n blog get jobs,deployments -o wide")


def _sync(shell: Shell, flux: Flux) -> None:
    if failures := flux.sync(shell.directory):
        sys.exit(f"The demo stops here: {failures}")


def _review(shell: Shell) -> None:
    click.secho("\nA pull request upgrades the worker, relabels it, and deletes a claim by mistake.", bold=True)
    shell.show("git switch --quiet --create upgrade-worker")
    adopted = shell.directory / "overlays/prod/adopted/shop"
    worker = adopted / "deployment_worker.yaml"
    worker.write_text(worker.read_text().replace("worker:1.4", "worker:1.5").replace("app: worker", "app: jobs"))
    (adopted / "persistentvolumeclaim_db.yaml").unlink()
    shell.show("gitops-gen render")
    shell.show("gitops-gen diff")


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
