"""Replays the API calls of Flux's kustomize-controller against a real server.

Only Flux's command line is packaged, so the controller itself is not run. The steps are those of version 1.8:
build, then for each stage dry-run, take over kubectl's fields and apply, prune, and wait.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import groupby
from pathlib import Path
from typing import Any

from gen import yaml
from gen.kube.objects import Obj, Ref, annotations, dig, labels
from lab.controlplane import ApiRefusal, ControlPlane
from lab.processes import wait_for

MANAGER = "kustomize-controller"
PREFIX = "kustomize.toolkit.fluxcd.io/"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_FIRST = (
    *("CustomResourceDefinition", "Namespace", "ClusterRole", "ClusterRoleBinding", "ResourceQuota", "ServiceAccount"),
    *("Role", "RoleBinding", "ConfigMap", "Secret", "Service", "LimitRange", "Deployment", "StatefulSet", "CronJob"),
)


@dataclass
class Kustomization:
    """One Kustomization, with the inventory that it keeps between reconciliations."""

    plane: ControlPlane
    name: str
    namespace: str = "flux-system"
    prune: bool = False
    inventory: dict[Ref, Obj] = field(default_factory=dict)

    def reconcile(self, objects: Iterable[Obj]) -> None:
        wanted = sorted(map(self._labelled, objects), key=_order)
        for _, stage in groupby(wanted, key=_stage):
            due = [obj for obj in stage if self._prepare(obj)]
            for obj in due:
                self.plane.apply(obj, MANAGER)
            for obj in due:
                self._await(obj)
        before, self.inventory = self.inventory, {Ref.of(obj): obj for obj in wanted}
        for ref in before.keys() - self.inventory.keys() if self.prune else ():
            live = self.plane.get(before[ref])
            if live and self._marks.items() <= labels(live).items() and not _says(live, "prune", "disabled"):
                self.plane.request("DELETE", f"{self.plane.path_of(live)}?propagationPolicy=Background")

    def await_jobs(self) -> None:
        """Wait as `wait: true` does. No other kind that has a status ever turns healthy without a kubelet."""
        jobs = [obj for obj in self.inventory.values() if obj["kind"] == "Job"]
        wait_for(
            lambda: all(dig(self.plane.get(job), "status", "completionTime") for job in jobs), f"{self.name}'s Jobs"
        )

    @property
    def _marks(self) -> dict[str, str]:
        return {f"{PREFIX}name": self.name, f"{PREFIX}namespace": self.namespace}

    def _labelled(self, obj: Obj) -> Obj:
        return {**obj, "metadata": {**obj["metadata"], "labels": labels(obj) | self._marks}}

    def _prepare(self, obj: Obj) -> bool:
        """Everything up to the apply. Says whether there is to be one."""
        live = self.plane.get(obj)
        both = [obj, live] if live else [obj]
        if any(_says(each, "reconcile", "disabled") or _says(each, "ssa", "ignore") for each in both):
            return False
        if live and _says(obj, "ssa", "ifnotpresent"):
            return False
        try:
            result = self.plane.apply(obj, MANAGER, dry_run=True)
        except ApiRefusal as refusal:
            # With `force`, Flux takes any conflict or invalid object for a change to an immutable field.
            is_forced = any(_says(each, "force", "enabled") for each in both)
            if not (live and is_forced and refusal.status in (409, 422)):
                raise
            self.plane.request("DELETE", f"{self.plane.path_of(live)}?propagationPolicy=Background")
            wait_for(lambda: self.plane.get(obj) is None, "the forced deletion")
            return True
        if live is None:
            return True
        patches = [] if any(_says(each, "ssa", "merge") for each in both) else _takeover(live)
        if patches:
            path = f"{self.plane.path_of(obj)}?fieldManager={MANAGER}"
            self.plane.request("PATCH", path, patches, "application/json-patch+json")
        return bool(patches) or _compared(live) != _compared(result)

    def _await(self, obj: Obj) -> None:
        if obj["kind"] == "CustomResourceDefinition":
            self.plane.await_established(obj)
        elif obj["kind"] == "Namespace":  # a bare Pod cannot be made before this exists
            account = f"{self.plane.path_of(obj)}/serviceaccounts/default"
            wait_for(lambda: self.plane.answers(account), account)


@dataclass
class Flux:
    """Follows the Kustomizations in a project's `sync/`."""

    plane: ControlPlane
    age_key: Path | None = None
    kustomizations: dict[str, Kustomization] = field(default_factory=dict)

    def sync(self, root: Path, env: str = "prod") -> dict[str, str]:
        """Reconcile each app. Gives the message of each that fails."""
        found = (obj for obj in build(self.plane, root / "manifests" / env / "sync") if obj["kind"] == "Kustomization")
        specs = {
            obj["metadata"]["name"]: obj["spec"] for obj in found if not obj["spec"]["path"].endswith(f"{env}/sync")
        }
        needs = {name: [other["name"] for other in spec.get("dependsOn", ())] for name, spec in specs.items()}
        failures = {}
        for name in TopologicalSorter(needs).static_order():
            kustomization = self.kustomizations.setdefault(name, Kustomization(self.plane, name))
            kustomization.prune = specs[name]["prune"]
            objects = build(self.plane, root / specs[name]["path"])
            try:
                kustomization.reconcile(map(self._decrypted, objects) if "decryption" in specs[name] else objects)
            except ApiRefusal as refusal:
                failures[name] = str(refusal)
                continue
            if specs[name].get("wait"):
                kustomization.await_jobs()
        return failures

    def _decrypted(self, obj: Obj) -> Obj:
        if "sops" not in obj:
            return obj
        command = ("sops", "decrypt", "--ignore-mac", "--input-type=json", "--output-type=json")
        plain: Obj = json.loads(
            self.plane.run("env", f"SOPS_AGE_KEY_FILE={self.age_key}", *command, stdin=json.dumps(obj))
        )
        return plain


def build(plane: ControlPlane, directory: Path) -> list[Obj]:
    return [obj for _, obj in yaml.load_all(plane.run("kustomize", "build", directory), "kustomize build")]


def _says(obj: Obj, key: str, value: str) -> bool:
    return value in (labels(obj).get(PREFIX + key, "").lower(), annotations(obj).get(PREFIX + key, "").lower())


def _stage(obj: Obj) -> int:
    return 0 if obj["kind"] in _FIRST[:3] else 1 if obj["kind"].endswith("Class") else 2


def _order(obj: Obj) -> tuple[int, bool, int]:
    kind = obj["kind"]
    return _stage(obj), kind.endswith("WebhookConfiguration"), (*_FIRST, kind).index(kind)


def _compared(obj: Obj) -> Any:
    """Flux sees drift in nothing else: not in owner references, for one."""
    return labels(obj), annotations(obj), {key: obj[key] for key in obj.keys() - {"metadata", "status"}}


def _takeover(live: Obj) -> list[Obj]:
    patches: list[Obj] = []
    if _LAST_APPLIED in annotations(live):
        patches.append({"op": "remove", "path": f"/metadata/annotations/{_LAST_APPLIED.replace('/', '~1')}"})
    entries = dig(live, "metadata", "managedFields") or []
    own = [entry for entry in entries if (entry["manager"], entry["operation"]) == (MANAGER, "Apply")]
    if taken := [entry for entry in entries if _is_taken_over(entry)]:
        merged = {**(own or taken)[0], "manager": MANAGER, "operation": "Apply"}
        for entry in taken:
            merged["fieldsV1"] = _union(merged["fieldsV1"], entry["fieldsV1"])
        others = [entry for entry in entries if entry not in own and entry not in taken]
        patches.append({"op": "replace", "path": "/metadata/managedFields", "value": [*others, merged]})
    return patches


def _is_taken_over(entry: Obj) -> bool:
    prefixes = ("kubectl", "before-first-apply", MANAGER) if entry["operation"] == "Update" else ("kubectl",)
    return entry["manager"].startswith(prefixes) and not entry.get("subresource")


def _union(one: Obj, other: Obj) -> Obj:
    if not one or not other:  # an empty node stands for itself
        return {".": {}, **one, **other} if one or other else {}
    return one | other | {key: _union(one[key], other[key]) for key in one.keys() & other.keys()}
