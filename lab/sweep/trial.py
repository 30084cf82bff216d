"""Runs a batch of cases: creates each object, plans the edit in a real project, syncs it, and plans again."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from gen import workflows, yaml
from gen.errors import InputError
from gen.kube.objects import Obj
from gen.model.changes import Change, Note
from lab import flux
from lab.controlplane import ApiRefusal, ControlPlane
from lab.processes import wait_for
from lab.sweep import reality
from lab.sweep.cases import Case

_ENV = "prod"
_OBJECTS_IN_AN_APP = 50  # kustomize takes longer for each object, the more it is given
# These would limit the pods of the other cases, so they have a namespace of their own.
_LIMITS = ("LimitRange", "ResourceQuota")


@dataclass
class Findings:
    """What one run of `plan` said about one object."""

    change: Change | None = None
    notes: list[Note] = field(default_factory=list)


@dataclass
class Result:
    case: Case
    unbuilt: str = ""  # why the server did not accept the object before the edit
    live: Obj = field(default_factory=dict)
    # What gitops-gen said.
    render_error: str = ""
    planned: Findings = field(default_factory=Findings)
    planned_afterwards: Findings = field(default_factory=Findings)
    # What happened.
    refusal: str = ""
    synced: Obj = field(default_factory=dict)
    synced_twice: Obj = field(default_factory=dict)  # only if `plan` still saw a difference
    is_refused_later: bool = False
    is_restarted: bool = False
    has_lost_data: bool = False

    @property
    def name(self) -> str:
        return str(self.case.before["metadata"]["name"])


class Trial:
    """One batch, with its own namespace and project."""

    def __init__(self, plane: ControlPlane, namespace: str, root: Path, *, ask_server: bool) -> None:
        self._plane = plane
        self._namespace = namespace
        self._root = root
        self._ask_server = ask_server
        self._age_key = root.with_suffix(".key")
        self._apps: dict[str, str] = {}  # by the name of the object

    def run(self, cases: Sequence[Case]) -> list[Result]:
        results = [Result(case) for case in cases]
        self._apps = {each.name: f"app{index // _OBJECTS_IN_AN_APP}" for index, each in enumerate(results)}
        self._create_namespaces()
        for result in results:
            self._create(result)
        built = [result for result in results if not result.unbuilt]
        with mock.patch.dict(os.environ, self._plane.env | {"SOPS_AGE_KEY_FILE": str(self._age_key)}, clear=True):
            manifests = self._make_project(built)
            earlier = reality.settled_children(self._plane, self._namespace)
            planned = self._plan()
            for result in built:
                self._sync(result, manifests.get(result.name))
            children = reality.settled_children(self._plane, self._namespace)
            for result in built:
                if result.refusal:  # which would only be planned in the same way again
                    self._file(result).unlink(missing_ok=True)
            planned_afterwards = self._plan()
        for result in built:
            name, kind = result.name, result.case.site.kind
            if not result.live:
                result.unbuilt = "a controller deleted it before the sync"
                continue
            result.planned, result.planned_afterwards = planned[name], planned_afterwards[name]
            if result.planned_afterwards.change and not result.refusal:
                self._sync_again(result, manifests[name])
            fields = reality.changed_fields(result.live, result.synced)
            result.is_restarted = children.has_restarted(name, earlier, kind)
            result.is_restarted |= reality.restarts_a_container(fields, kind)
            result.has_lost_data = children.has_lost_claims(name, earlier)
            result.has_lost_data |= reality.has_lost_data(result.live, result.synced)
        return results

    def _create_namespaces(self) -> None:
        for name in (f"{self._namespace}-limits", self._namespace):
            self._plane.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        account = f"/api/v1/namespaces/{self._namespace}/serviceaccounts/default"
        wait_for(lambda: self._plane.answers(account), account)

    def _placed(self, obj: Obj) -> Obj:
        """Return the object in its namespace, if its kind has one."""
        namespace = f"{self._namespace}-limits" if obj["kind"] in _LIMITS else self._namespace
        placed = obj | {"metadata": obj["metadata"] | {"namespace": namespace}}
        return placed if f"/{namespace}/" in self._plane.collection_of(placed) else obj

    def _applier(self, result: Result) -> flux.Kustomization:
        return _Impatient(self._plane, f"{_ENV}-{self._apps[result.name]}")

    def _create(self, result: Result) -> None:
        obj = self._placed(result.case.before)
        try:
            if result.case.is_taken_over:
                self._plane.create(obj)
            else:
                self._plane.apply(obj, flux.MANAGER)
        except ApiRefusal as refusal:
            result.unbuilt = _message(refusal)

    def _make_project(self, results: Sequence[Result]) -> dict[str, Obj]:
        """Write the edited objects into a new project, and return what the applier gets from it, by name."""
        self._root.mkdir()
        workflows.init(_ENV, applier="flux", repo_url="https://localhost/platform.git", directory=self._root)
        with (self._root / "overlays" / _ENV / "overlay.yaml").open("a") as overlay:
            overlay.write("secrets: sops\n")
        self._plane.run("age-keygen", "-o", self._age_key)
        for result in results:
            self._file(result).parent.mkdir(parents=True, exist_ok=True)
            self._file(result).write_text(self._encrypted(self._placed(result.case.after)))
        self._render(results)
        apps = sorted((self._root / "manifests" / _ENV / "apps").glob("*"))
        return {obj["metadata"]["name"]: self._decrypted(obj) for app in apps for obj in self._build(app, results)}

    def _build(self, app: Path, results: Sequence[Result]) -> list[Obj]:
        """Run kustomize on an app or, if that fails, on each of its objects. One that stops it is refused."""
        with suppress(RuntimeError):
            return flux.build(self._plane, app)
        files = ((result, file) for result in results for file in app.glob(f"*_{result.name}.yaml"))
        return [obj for result, file in files for obj in self._build_alone(result, file.read_text())]

    def _build_alone(self, result: Result, text: str) -> list[Obj]:
        directory = self._root.with_name(f"{self._root.name}-{result.name}")
        directory.mkdir()
        (directory / "object.yaml").write_text(text)
        (directory / "kustomization.yaml").write_text("resources: [object.yaml]")
        try:
            return flux.build(self._plane, directory)
        except RuntimeError as error:
            result.refusal = str(error)
            return []

    def _file(self, result: Result) -> Path:
        return self._root / "overlays" / _ENV / "adopted" / self._apps[result.name] / f"{result.name}.yaml"

    def _render(self, results: Sequence[Result]) -> None:
        """Render the project. An object that stops `render` would stop `plan` too, so it counts as refused."""
        by_name = {result.name: result for result in results}
        while True:
            try:
                workflows.render(_ENV, directory=self._root)
            except InputError as error:
                named = re.search(r"adopted/\w+/([^/]+)\.yaml", str(error))
                if named is None:
                    raise
                by_name[named[1]].render_error = str(error)
                self._file(by_name[named[1]]).unlink()
            else:
                return

    def _encrypted(self, obj: Obj) -> str:
        if obj["kind"] != "Secret" or not (obj.get("data") or obj.get("stringData")):
            return yaml.dump(obj)
        recipient = self._plane.run("age-keygen", "-y", self._age_key).strip()
        options = ("--mac-only-encrypted", "--encrypted-regex=^(data|stringData)$", f"--age={recipient}")
        formats = ("--input-type=json", "--output-type=yaml")
        return self._plane.run("sops", "--encrypt", *options, *formats, "/dev/stdin", stdin=json.dumps(obj))

    def _decrypted(self, obj: Obj) -> Obj:
        return flux.Flux(self._plane, self._age_key)._decrypted(obj)

    def _plan(self) -> dict[str, Findings]:
        review = workflows.plan(_ENV, directory=self._root, ask_server=self._ask_server)
        if unknown := [f"{ref}: {cause}" for ref, cause in review.unknown.items() if ref.name in self._apps]:
            raise RuntimeError(f"plan could not read {unknown}")
        findings: dict[str, Findings] = defaultdict(Findings)
        for change in review.differences:
            findings[change.ref.name].change = change
        for note in review.notes:
            findings[note.ref.name].notes.append(note)
        return findings

    def _sync(self, result: Result, manifest: Obj | None) -> None:
        obj = self._placed(result.case.after)
        result.live = self._plane.get(obj) or {}
        if result.render_error:  # find out whether `render` was right to stop
            manifest = next(iter(self._build_alone(result, yaml.dump(obj))), None)
        try:
            if manifest:
                self._applier(result).reconcile([manifest])
        except ApiRefusal as refusal:
            result.refusal = _message(refusal)
        result.synced = self._plane.get(obj) or {}

    def _sync_again(self, result: Result, manifest: Obj) -> None:
        try:
            self._applier(result).reconcile([manifest])
        except ApiRefusal:
            result.is_refused_later = True
        result.synced_twice = self._plane.get(manifest) or {}


class _Impatient(flux.Kustomization):
    """Does not wait for a CRD to be served, since no object of its kind follows."""

    def _await(self, obj: Obj) -> None:
        pass


def _message(refusal: ApiRefusal) -> str:
    return str(json.loads(str(refusal).partition(": ")[2])["message"])
