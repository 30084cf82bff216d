"""Builds the commands that move a workload's literal variables into Secrets. No value is in them."""

import json
import re
import shlex
from collections.abc import Container, Iterable

from jsonpointer import JsonPointer

from gen.kube import kinds
from gen.kube.kubectl import kubectl
from gen.kube.objects import Obj, Ref
from gen.kube.paths import Item, Path, find
from gen.kube.references import containers

# A Job's and a Pod's variables cannot be changed.
_EFFECTS = {
    **dict.fromkeys((kinds.DEPLOYMENT, kinds.STATEFUL_SET, kinds.DAEMON_SET), "This restarts the pods"),
    kinds.CRON_JOB: "Its next run will use that",
}
_PLAIN_NAME = re.compile(r"[-._a-zA-Z0-9]+")
_LONGEST_STEM = 240


def commands_to_move(live: Obj, credentials: Iterable[Path], secret_names: Container[str]) -> list[str]:
    """Return the lines to print: one shell command, and which variables must be moved by hand."""
    ref = Ref.of(live)
    if ref.kind not in _EFFECTS:
        return []
    wanted = {tuple(step for step in path if isinstance(step, Item)) for path in credentials if "env" in path}
    # Workloads of two kinds may have one name.
    stem = ref.name if ref.kind == kinds.DEPLOYMENT else f"{ref.name}-{ref.kind.name}"
    commands = []
    by_hand = []
    operations: list[Obj] = []
    made: list[str] = []
    for container_path, container in containers(live):
        for path, variable in find(live, "env[]", container_path):
            steps = (Item.of(container, ("name",)), Item.of(variable, ("name",)))
            if steps not in wanted or not _PLAIN_NAME.fullmatch(variable["name"]):
                continue
            if not _can_move(variable):
                by_hand.append(f"Move {variable['name']} by hand: in a Secret, `$(NAME)` and `$$` are not expanded.")
                continue
            name = _free_name(f"{stem}-{variable['name']}", secret_names, made)
            made.append(name)
            commands.append(_command_to_copy(ref, container_path, container["name"], variable["name"], name))
            source = {"secretKeyRef": {"name": name, "key": variable["name"]}}
            pointer = str(JsonPointer.from_parts(path).path)
            operations += [
                {"op": "test", "path": f"{pointer}/name", "value": variable["name"]},
                {"op": "replace", "path": pointer, "value": {"name": variable["name"], "valueFrom": source}},
            ]
    if not commands:
        return by_hand
    patch = kubectl("patch", ref, "--type=json", "-p", json.dumps(operations, separators=(",", ":")))
    what = "the variable into a Secret" if len(commands) == 1 else "the variables into Secrets"
    return [
        f"To move {what}, run this. {_EFFECTS[ref.kind]}.",
        *(f"  {each} &&" for each in commands),
        f"  {patch}",
        *by_hand,
    ]


def _can_move(variable: Obj) -> bool:
    """Say whether a variable would keep its meaning. The kubelet expands `$(NAME)` and `$$` only in a literal one."""
    return not re.search(r"\$[($]", str(variable.get("value")))


def _free_name(wish: str, in_cluster: Container[str], made: Container[str]) -> str:
    stem = re.sub(r"[^a-z0-9]+", "-", wish.lower())[:_LONGEST_STEM].strip("-")
    name, number = stem, 1
    while name in in_cluster or name in made:
        number += 1
        name = f"{stem}-{number}"
    return name


def _command_to_copy(ref: Ref, container_path: Path, container: str, variable: str, secret: str) -> str:
    """Return a pipeline that takes the value from the workload to a new Secret."""
    fields = ".".join(map(str, container_path[:-1]))
    query = f'{{.{fields}[?(@.name=="{container}")].env[?(@.name=="{variable}")].value}}'
    create = [
        "kubectl",
        "create",
        "secret",
        "generic",
        secret,
        "-n",
        ref.namespace,
        f"--from-file={variable}=/dev/stdin",
    ]
    return f"{kubectl('get', ref, '-o', f'jsonpath={query}')} | {shlex.join(create)}"
