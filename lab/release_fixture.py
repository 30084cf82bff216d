"""Has a released gitops-gen write the project that `tests/release/` opens.

    python -m lab.release_fixture PATH_OF_THAT_RELEASES_COMMAND tests/release/VERSION

Run it once for each release. What it wrote is never edited or written again.
"""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from gen.kube.objects import Obj
from lab import shop, tools
from lab.controlplane import ControlPlane, control_plane
from lab.flux import Flux

CATALOG = tools.PREFIX.parent / "overlays/operators/catalog"
REPO_URL = "--repo-url=https://git.example.com/platform.git"


@dataclass(frozen=True)
class Release:
    command: Path
    project: Path
    clusters: Path  # gets a dump of each environment's cluster, as the release last saw it
    plane: ControlPlane

    def run(self, *args: str) -> None:
        subprocess.run([self.command, *args], cwd=self.project, env=self.plane.env, check=True)

    def read(self, command: str, env: str, objects: list[Obj]) -> None:
        """Run `adopt` or `observe` on a dump of these objects."""
        dump = self.clusters / f"{env}.json"
        dump.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=1) + "\n")
        self.run(command, env, "--complete", f"--from={dump}")

    def append(self, path: str, text: str) -> None:
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as stream:
            stream.write(text)


def _write_shop(release: Release) -> None:
    """Adopt and sync the shop, then delete one object from git and edit another without syncing."""
    shop.install(release.plane)
    release.run("init", "prod", "--applier=flux", REPO_URL)
    release.run("adopt", "prod", "-n", "shop")
    Flux(release.plane).sync(release.project)
    adopted = release.project / "overlays/prod/adopted/shop"
    next(adopted.glob("networkpolicy_*.yaml")).unlink()
    worker = adopted / "deployment_worker.yaml"
    worker.write_text("# Edited by a person.\n" + worker.read_text().replace("worker:1.4", "worker:1.5"))
    release.run("observe", "prod")
    (release.clusters / "prod.yaml").write_text(shop.dump(release.plane).partition("\n")[2])


def _write_operators(release: Release) -> None:
    """Pin an operator one hop ahead of the cluster, and take over a Subscription that has settings of its own."""
    release.run("init", "operators", "--applier=argocd", REPO_URL)
    shutil.copytree(CATALOG, release.project / "overlays/operators/catalog")
    release.append(
        "overlays/operators/overlay.yaml",
        "apps: {services: {generators: [odlm]}}\nolm: {catalogs: {main: catalog}, operators: {cache: {}}}\n",
    )
    entry = {"name": "db", "packageName": "db", "channel": "v1", "sourceName": "main", "sourceNamespace": "olm"}
    requests = [{"registry": "common", "operands": [{"name": "db"}]}]
    registry = _object("operator.ibm.com/v1alpha1", "OperandRegistry", "common", {"operators": [entry]})
    request = _object("operator.ibm.com/v1alpha1", "OperandRequest", "app", {"requests": requests})
    release.append("overlays/operators/adopted/services/requests.yaml", f"{json.dumps(registry)}\n---\n")
    release.append("overlays/operators/adopted/services/requests.yaml", f"{json.dumps(request)}\n")

    settings = {"name": "db", "channel": "v1", "source": "main", "sourceNamespace": "olm"}
    subscription = _object("operators.coreos.com/v1alpha1", "Subscription", "db", settings)
    subscription["spec"]["installPlanApproval"] = "Manual"
    subscription["metadata"]["labels"] = {"operator.ibm.com/opreq-control": "true"}
    source = {"sourceType": "Catalog", "catalog": {"packageName": "cache"}}
    extension = _object("olm.operatorframework.io/v1", "ClusterExtension", "cache", {"source": source})
    del extension["metadata"]["namespace"]
    extension["status"] = {"install": {"bundle": {"name": "cache.v1.0.0", "version": "1.0.0"}}}
    release.read("observe", "operators", [extension, subscription])
    subscription["metadata"]["labels"]["gitops-gen/app"] = "services"  # as after a sync
    release.read("observe", "operators", [extension, subscription])
    release.run("olm", "upgrade", "operators")


def _write_handover(release: Release) -> None:
    """Hand an owner over to the end, so that the project alone has the old owner's name and settings."""
    release.run("init", "eventing", "--applier=flux", REPO_URL, "--template=knative-eventing")
    release.append("overlays/eventing/overlay.yaml", "apps: {services: {template: knative-eventing}}\n")
    settings = {"config": {"logging": {"level": "debug"}}}
    old = _object("operator.knative.dev/v1alpha1", "Eventing", "inherited-name", settings)
    new = _object("operator.knative.dev/v1beta1", "KnativeEventing", "inherited-name", settings)
    release.read("adopt", "eventing", [old])
    release.read("observe", "eventing", [new])


def _object(api_version: str, kind: str, name: str, spec: Obj) -> Obj:
    metadata = {"name": name, "namespace": "services", "uid": f"uid-of-{kind}"}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


@click.command()
@click.argument("command", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("target", type=click.Path(resolve_path=True, path_type=Path))
def main(command: Path, target: Path) -> None:
    with TemporaryDirectory() as scratch, control_plane(Path(scratch, "plane")) as plane:
        release = Release(command, Path(scratch, "project"), target / "clusters", plane)
        release.project.mkdir()
        release.clusters.mkdir(parents=True)
        _write_shop(release)
        _write_operators(release)
        _write_handover(release)
        for directory in ("overlays", "templates", "manifests"):
            shutil.copytree(release.project / directory, target / "project" / directory)


if __name__ == "__main__":
    main()
