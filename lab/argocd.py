"""A real Argo CD, as local processes: its application controller, its repo server and redis.

The controller's metrics port cannot be kept to loopback, so all three run in a network namespace that has nothing
else. `python -m lab.argocd` is the part that runs inside it.
"""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gen.kube.objects import Obj, dig
from lab import relay
from lab.controlplane import ControlPlane
from lab.processes import is_listening, running, wait_for

NAMESPACE = "argocd"
_UNSHARE = ("unshare", "--net", "--map-root-user")
_APPLICATIONS = f"/apis/argoproj.io/v1alpha1/namespaces/{NAMESPACE}/applications"
_REFRESH = "argocd.argoproj.io/refresh"
_REFRESH_SECONDS = 10
_PATIENCE_SECONDS = 240
# With no kubelet and no operators nothing would ever turn healthy, and `PruneLast` waits for that.
_ALWAYS_HEALTHY = {
    f"resource.customizations.health.{kind}": 'return {status = "Healthy"}'
    for kind in (
        "apps_Deployment",
        "apps_StatefulSet",
        "apps_DaemonSet",
        "PersistentVolumeClaim",
        "operator.knative.dev_KnativeEventing",
    )
}
_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1


def unavailable() -> str | None:
    is_able = shutil.which("unshare") and subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0
    return None if is_able else "cannot make a network namespace for Argo CD"


@dataclass(frozen=True)
class ArgoCD:
    plane: ControlPlane

    def applications(self) -> dict[str, Obj]:
        return {each["metadata"]["name"]: each for each in self.plane.request("GET", _APPLICATIONS)["items"]}

    def sync(self, root: Path, env: str = "prod") -> dict[str, str]:
        """Let automated sync act on the project's HEAD. Gives the message of each Application that fails."""
        if f"gitops-gen-{env}" not in self.applications():
            self.plane.kubectl("apply", "-k", root / "manifests" / env / "sync")
        self.settle(root, f"gitops-gen-{env}")
        return self.settle(root, *self.applications())

    def settle(self, root: Path, *names: str) -> dict[str, str]:
        """Do the same for these Applications alone, with no bootstrap."""
        head = self.plane.run("git", "-C", root, "rev-parse", "HEAD").strip()
        settled = self._refresh(names, head)
        return {name: failure for name, each in settled.items() if (failure := _failure(each, head))}

    def out_of_sync(self) -> dict[str, list[str]]:
        """Return each Application that is not Synced, with its objects that are not."""
        return {
            name: [
                f"{each['kind']}/{each['name']}"
                for each in dig(application, "status", "resources") or ()
                if each.get("status") not in ("Synced", None)
            ]
            for name, application in self.applications().items()
            if dig(application, "status", "sync", "status") != "Synced"
        }

    def await_all_synced(self, count: int) -> None:
        """Wait, without asking for a refresh, until there are this many Applications and each has synced."""

        def is_done() -> bool:
            phases = [dig(each, "status", "operationState", "phase") for each in self.applications().values()]
            return phases == ["Succeeded"] * count and not self.out_of_sync()

        wait_for(is_done, "every Application to be Synced", _PATIENCE_SECONDS)

    def compare(self, *names: str) -> None:
        """Have these Applications compared with git, as Argo CD's timer does, and do not wait for any sync."""
        self._request_refresh(names)

        def is_compared() -> bool:
            applications = self.applications()
            return not any(dig(applications[name], "metadata", "annotations", _REFRESH) for name in names)

        wait_for(is_compared, "Argo CD to compare", _PATIENCE_SECONDS)

    def forget(self) -> None:
        """Delete every Application, which deletes none of their objects."""
        self.plane.kubectl("delete", "applications,appprojects", "--all", "-n", NAMESPACE)

    def _refresh(self, names: Sequence[str], head: str) -> dict[str, Obj]:
        """Return each Application as it was when it was done. One that has failed moves on to its next try.

        A comparison that races with the end of a sync leaves a stale status, until Argo CD's timer compares again some
        minutes later. Asking again stands in for that timer. It starts no second sync of the same commit.
        """
        deadline = time.monotonic() + _PATIENCE_SECONDS
        busy = list(names)
        next_request = 0.0
        while True:
            if time.monotonic() > next_request:
                self._request_refresh(busy)
                next_request = time.monotonic() + _REFRESH_SECONDS
            asked = time.monotonic()
            seen = {name: each for name, each in self.applications().items() if name in names}
            busy = [name for name, each in seen.items() if not _is_done(each, head)]
            if not busy:
                return seen
            if time.monotonic() > deadline:
                states = json.dumps([seen[name] for name in busy], indent=1)
                raise TimeoutError(f"gave up waiting for Argo CD to settle at {head}: {states}")
            # A long list is dear, and asking for it without a pause takes the server away from Argo CD.
            time.sleep(min(0.1 + 5 * (time.monotonic() - asked), 1))

    def _request_refresh(self, names: Sequence[str]) -> None:
        """Remove any earlier request first. The controller's cache can lose one, and only a change mends that."""
        for name in names:
            for value in (None, "hard"):
                patch = {"metadata": {"annotations": {_REFRESH: value}}}
                self.plane.request("PATCH", f"{_APPLICATIONS}/{name}", patch, "application/merge-patch+json")


def _failure(application: Obj, head: str) -> str | None:
    """An operation that waits for its next try is still `Running`."""
    state = dig(application, "status", "operationState") or {}
    message = str(state.get("message"))
    has_failed = state.get("phase") in ("Failed", "Error") or "Retrying attempt #" in message
    return message if has_failed and dig(state, "syncResult", "revision") == head else None


def _is_done(application: Obj, head: str) -> bool:
    status = application.get("status") or {}
    if dig(application, "metadata", "annotations", _REFRESH) or dig(status, "sync", "revision") != head:
        return False
    prunes = dig(application, "spec", "syncPolicy", "automated", "prune")
    has_run = dig(status, "operationState", "syncResult", "revision") == head
    is_behind = any(
        each.get("status") == "OutOfSync" and (not each.get("requiresPruning") or (prunes and not has_run))
        for each in status.get("resources") or ()
    )
    return bool(_failure(application, head)) or not (application.get("operation") or is_behind)


@contextmanager
def argocd(plane: ControlPlane, directory: Path, crds: Sequence[Obj]) -> Iterator[ArgoCD]:
    for crd in crds:
        plane.await_established(plane.apply(crd, "lab"))
    part = {"namespace": NAMESPACE, "labels": {"app.kubernetes.io/part-of": "argocd"}}
    for obj in (
        {"kind": "Namespace", "metadata": {"name": NAMESPACE}},
        {"kind": "ConfigMap", "metadata": {"name": "argocd-cm", **part}, "data": _ALWAYS_HEALTHY},
        {"kind": "Secret", "metadata": {"name": "argocd-secret", **part}, "stringData": {"server.secretkey": "lab"}},
    ):
        plane.apply({"apiVersion": "v1", **obj}, "lab")
    config = json.loads(plane.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = NAMESPACE
    config["clusters"][0]["cluster"]["disable-compression"] = True
    (directory / "kubeconfig").write_text(json.dumps(config))
    (directory / "plugins").mkdir()
    env = plane.env | {
        "HOME": str(directory),
        "TMPDIR": str(directory),
        "KUBECONFIG": str(directory / "kubeconfig"),
        "PYTHONPATH": str(Path(__file__).parent.parent),
        "ARGOCD_FAKE_IN_CLUSTER": "true",
        "ARGOCD_GPG_ENABLED": "false",
        "ARGOCD_ASK_PASS_SOCK": str(directory / "ask.sock"),
        "ARGOCD_PLUGINSOCKFILEPATH": str(directory / "plugins"),
        "REDIS_COMPRESSION": "none",
        "ARGOCD_SYNC_WAVE_DELAY": "0",
    }
    port = str(plane.port)
    with (
        running([sys.executable, "-m", relay.__name__, "outside", port], directory / "outside.log", env),
        running([*_UNSHARE, sys.executable, "-m", "lab.argocd", port], directory / "namespace.log", env),
    ):
        wait_for((directory / "argocd.ready").exists, f"Argo CD; see {directory}")
        yield ArgoCD(plane)


def _run_inside(port: str) -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    redis, repo = "127.0.0.1:6379", "127.0.0.1:8081"
    programs = (
        ("relay", int(port), [sys.executable, "-m", relay.__name__, "inside", port]),
        ("redis", 6379, ["redis-server", "--bind", "127.0.0.1", "--save", ""]),
        ("argocd-repo-server", 8081, ["argocd", "--address=127.0.0.1", f"--redis={redis}", "--disable-tls"]),
        (
            "argocd-application-controller",
            8082,
            ["argocd", f"--redis={redis}", f"--repo-server={repo}", "--repo-server-plaintext"],
        ),
    )
    wait_for(Path("outside.ready").exists, "the relay")
    with ExitStack() as stack:
        for name, listens, command in programs:
            # They stay in this process's group, which is how they are ended.
            log = stack.enter_context(Path(f"{name}.log").open("wb"))
            last = subprocess.Popen(command, env=os.environ | {"ARGOCD_BINARY_NAME": name}, stdout=log, stderr=log)
            wait_for(partial(is_listening, listens), name)
        Path("argocd.ready").touch()
        last.wait()


if __name__ == "__main__":
    _run_inside(sys.argv[1])
