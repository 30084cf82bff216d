"""Drives the command line as a user does, and builds the objects that many tests need."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from gen import yaml
from gen.cli.commands import cli
from gen.kube.objects import Ref
from gen.repo import files
from gen.repo.journal import Journal
from lab.flux import Flux

REPOSITORY = Path(__file__).parent.parent


@dataclass
class Project:
    root: Path
    kubeconfig: Path | None = None
    applier: object = None

    @property
    def uses_flux(self):
        return isinstance(self.applier, Flux)

    def sync(self, may_fail=False):
        self.run("commit")
        failures = self.applier.sync(self.root)
        assert may_fail or not failures, failures
        return failures

    def plan(self, *args, status=None):
        """The JSON, with the changes that are differences by `Kind/name`."""
        result = self.run("plan", "prod", "--format=json", *args, status=status)
        assert result.stdout, result.stderr
        plan = json.loads(result.stdout)
        return plan | {"changes": {key_of(each): each for each in plan["changes"] if each["action"] != "adopt"}}

    def notes(self, namespace):
        return {key_of(note): note for note in self.plan()["notes"] if namespace in (note["namespace"], note["name"])}

    def run(self, *args, status=0, env=None, color=False):
        """Runs the command in this process, and checks its exit status unless that is None."""
        variables = {"KUBECONFIG": str(self.kubeconfig)} if self.kubeconfig else {}
        arguments = ["-C", str(self.root), *map(str, args)]
        result = CliRunner().invoke(cli, arguments, env=variables | (env or {}), catch_exceptions=False, color=color)
        assert status in (None, result.exit_code), result.output[-3000:]
        return result

    def refuses(self, *args, env=None):
        """The error message of a command that must fail and leave every file as it was."""
        before = self.files()
        result = self.run(*args, status=2, env=env)
        assert self.files() == before
        return result.stderr

    def adopt_dump(self, *objects, args=()):
        return self.run("adopt", "prod", "--from", self.dump(*objects), *args)

    def dump(self, *objects):
        path = self.root.with_name(f"{self.root.name}-dump.json")
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        return path

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def commit_all(self, message="Change the manifests"):
        """Commits every file with git itself, and gives the commit."""
        self.git("add", "--all")
        self.git("commit", "--message", message)
        return self.git("rev-parse", "HEAD").strip()

    def write(self, path, content):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(content if isinstance(content, str) else yaml.dump(content), newline="")

    def read(self, path):
        return (self.root / path).read_text()

    def configure(self, **settings):
        path = "overlays/prod/overlay.yaml"
        overlay = yaml.load(self.read(path), path)
        self.write(path, overlay | settings | {"applier": overlay["applier"] | settings.get("applier", {})})

    def files(self, directory="."):
        paths = (path.relative_to(self.root) for path in (self.root / directory).rglob("*") if path.is_file())
        return {str(path): (self.root / path).read_bytes() for path in paths if not path.parts[0].startswith(".git")}

    def objects(self, directory):
        """By `Kind/name`, or by `Kind/namespace/name` where that would be ambiguous."""
        found = {}
        for obj in self.documents(directory).values():
            ref = Ref.of(obj)
            key = f"{ref.kind.name}/{ref.name}"
            found[f"{ref.kind.name}/{ref.namespace}/{ref.name}" if key in found else key] = obj
        return found

    def documents(self, directory):
        files = sorted(self.files(directory).items())
        return {path: yaml.load(text.decode(), path) for path, text in files if not path.endswith("kustomization.yaml")}

    def adopted(self):
        return self.objects("overlays/prod/adopted")

    def output(self):
        return self.objects("manifests/prod/apps")

    def apps(self):
        return sorted((self.root / "manifests/prod/apps").glob("*"))

    def source_of(self, key):
        wanted = self.adopted()[key]
        return next(path for path, obj in self.documents("overlays/prod/adopted").items() if obj == wanted)

    def edit(self, key, change):
        """Changes an adopted object in place, and renders."""
        path, obj = self.source_of(key), self.adopted()[key]
        change(obj)
        self.write(path, obj)
        self.run("render")

    def remove(self, key):
        (self.root / self.source_of(key)).unlink()
        self.run("render")


def key_of(entry):
    return f"{entry['kind']}/{entry['name']}"


def codes(change):
    return {risk["code"] for risk in change["risks"]}


def thing(api_version, kind, name, namespace="shop", metadata=None, **fields):
    identity = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": identity | (metadata or {}), **fields}


def config_map(name="settings", namespace="shop", metadata=None, **data):
    return thing("v1", "ConfigMap", name, namespace, metadata, data=data or {"mode": "fast"})


def deployment(name="web", namespace="shop", metadata=None, container=None, **spec):
    containers = [{"name": "app", "image": "example.com/app:1", **(container or {})}]
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return thing("apps/v1", "Deployment", name, namespace, metadata, spec=spec)


def container_of(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


def custom_kind(group, kind="Widget", scope="Namespaced", spec=None, version="v1"):
    plural = f"{kind.lower()}s"
    open_ended = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}} if spec else open_ended}
    definition = {
        "group": group,
        "scope": scope,
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    return thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", None, spec=definition)


def content(obj):
    """All that matters to what runs."""
    return {key: value for key, value in obj.items() if key not in ("metadata", "status")}


def revisions(plane, namespace=None):
    """The uid of each ReplicaSet and ControllerRevision: a restart makes a new one."""
    plane.settle()
    root = f"/apis/apps/v1/namespaces/{namespace}" if namespace else "/apis/apps/v1"
    lists = (plane.request("GET", f"{root}/{kind}") for kind in ("replicasets", "controllerrevisions"))
    return {item["metadata"]["uid"] for listed in lists for item in listed["items"]}


@contextmanager
def cut_off_after_one_file():
    """A context in which a command is interrupted when it has saved one file of several, and its journal is lost."""
    outcomes = [mock.DEFAULT, KeyboardInterrupt]
    with mock.patch.object(files, "_move", side_effect=outcomes, wraps=files._move), without_journal():
        yield


def without_journal():
    """A context in which a save leaves only its mark, so that the next run has to work out the rest again."""
    return mock.patch.object(Journal, "write")
