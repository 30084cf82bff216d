"""Stands in for a kubelet as far as Jobs go: marks their Pods as succeeded, and the real controller does the rest."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lab.controlplane import ApiRefusal, ControlPlane

_JOB_LABEL = "batch.kubernetes.io/job-name"


@contextmanager
def finishing_jobs(plane: ControlPlane, namespace: str | None = None) -> Iterator[list[str]]:
    """Finish each Job in a namespace, or in all. Gives their names, in the order in which they ran."""
    ran: list[str] = []
    is_over = threading.Event()
    root = f"/api/v1/namespaces/{namespace}" if namespace else "/api/v1"

    def finish() -> None:
        while not is_over.wait(0.1):
            pending = plane.request("GET", f"{root}/pods?labelSelector={_JOB_LABEL}&fieldSelector=status.phase=Pending")
            for pod in pending["items"]:
                path = plane.path_of(pod | {"apiVersion": "v1", "kind": "Pod"})
                ran.append(pod["metadata"]["labels"][_JOB_LABEL])
                with suppress(ApiRefusal):  # it has been deleted
                    plane.request(
                        "PATCH", f"{path}/status", {"status": {"phase": "Succeeded"}}, "application/merge-patch+json"
                    )

    thread = threading.Thread(target=finish)
    thread.start()
    try:
        yield ran
    finally:
        is_over.set()
        thread.join()
