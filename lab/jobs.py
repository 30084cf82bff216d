"""Stands in for a kubelet as far as Jobs go: marks their Pods as succeeded, and the real controller does the rest."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gen.kube.objects import dig
from lab.controlplane import ApiRefusal, ControlPlane
from lab.processes import wait_for

_JOB_LABEL = "batch.kubernetes.io/job-name"


@contextmanager
def finishing_jobs(plane: ControlPlane, namespace: str | None = None) -> Iterator[Callable[[], list[str]]]:
    """Finish each Job in a namespace, or in all.

    Gives a function that returns the names of the Jobs that have run since its last call, in their order. It waits for
    unfinished Jobs first, because Argo CD ends a sync as soon as it has applied the last wave.
    """
    ran: list[str] = []
    is_over = threading.Event()
    scope = f"/namespaces/{namespace}" if namespace else ""
    pending_pods = f"/api/v1{scope}/pods?labelSelector={_JOB_LABEL}&fieldSelector=status.phase=Pending"

    def finish() -> None:
        while not is_over.wait(0.1):
            for pod in plane.request("GET", pending_pods)["items"]:
                path = plane.path_of(pod | {"apiVersion": "v1", "kind": "Pod"})
                ran.append(pod["metadata"]["labels"][_JOB_LABEL])
                with suppress(ApiRefusal):  # it has been deleted
                    plane.request(
                        "PATCH", f"{path}/status", {"status": {"phase": "Succeeded"}}, "application/merge-patch+json"
                    )

    def are_all_complete() -> bool:
        jobs = plane.request("GET", f"/apis/batch/v1{scope}/jobs")["items"]
        return all(dig(job, "status", "completionTime") for job in jobs)

    def new_runs() -> list[str]:
        wait_for(are_all_complete, "every Job to complete")
        names = ran.copy()
        ran.clear()
        return names

    thread = threading.Thread(target=finish)
    thread.start()
    try:
        yield new_runs
    finally:
        is_over.set()
        thread.join()
