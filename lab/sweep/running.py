"""Runs cases on a control plane, batch by batch."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from gen.kube.objects import Obj
from gen.kube.paths import find
from lab.controlplane import ControlPlane
from lab.sweep.cases import Case
from lab.sweep.trial import Result, Trial
from lab.webhook import Denial, mutating_webhook

_BATCH = 300
_MUTATED = ("deployments", "statefulsets", "daemonsets", "jobs", "cronjobs", "podtemplates")


def run_cases(plane: ControlPlane, cases: Sequence[Case], directory: Path, *, ask_server: bool) -> Iterator[Result]:
    """Yield the result of each case. The objects stay, so the control plane is of no other use afterwards.

    With `ask_server`, a webhook changes or denies some of the workloads.
    """
    with ExitStack() as stack:
        if ask_server:
            stack.enter_context(mutating_webhook(plane, "sweep", _inject, _MUTATED))
        for start in range(0, len(cases), _BATCH):
            name = f"{'asked' if ask_server else 'plain'}{start // _BATCH}"
            yield from Trial(plane, name, directory / name, ask_server=ask_server).run(cases[start : start + _BATCH])


def _inject(request: Obj) -> Obj:
    """Add a variable to the containers of some workloads, from their creation or only later, and deny a few updates."""
    obj: Obj = request["object"]
    serial = int(re.sub(r"\D", "", obj["metadata"]["name"]))
    is_update = request["operation"] == "UPDATE"
    if is_update and serial % 23 == 0:
        raise Denial("this workload is frozen")
    if serial % 4 == 0 or (serial % 4 == 1 and is_update):
        for pod in ("template", "spec.template", "spec.jobTemplate.spec.template"):
            for _, container in find(obj, f"{pod}.spec.containers[]"):
                variables = container.setdefault("env", [])
                if all(variable["name"] != "INJECTED" for variable in variables):
                    variables.append({"name": "INJECTED", "value": "yes"})
    return obj
