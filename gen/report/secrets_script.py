"""Writes the script of `helm secrets`."""

import shlex
from collections.abc import Sequence

from gen.charts.secret_mending import Writes
from gen.kube.kinds import SECRET
from gen.model.names import TOOL_NAME
from gen.report.shell import Target, command, compact_json, name_and_namespace, whole_script


def secrets_script(app: str, writes: Writes, missing_namespaces: Sequence[str], target: Target) -> str:
    steps = [command("kube", "create", "namespace", name) for name in missing_namespaces]
    for secret in writes.creations:
        steps.append(f"{_piped(secret)} kube create --filename=-")
    for kind, patches in (("merge", writes.merge_patches), ("json", writes.json_patches)):
        for ref, patch in patches.items():
            name, namespace = name_and_namespace(ref)
            # Flux removes what kubectl's own managers add to an object that is in git.
            manager = [] if ref.kind == SECRET else [f"--field-manager={TOOL_NAME}"]
            flags = [f"--namespace={namespace}", f"--type={kind}", *manager, "--patch-file=/dev/stdin"]
            steps.append(f"{_piped(patch)} {command('kube', 'patch', name, *flags)}")
    steps += [command("echo", f"{ref} needs a certificate. Run this again after the sync.") for ref in writes.waiting]
    for ref, key in writes.not_applied:
        steps.append(command("echo", f"Key {key} of {ref} keeps its live value, which differs from the one you gave."))
    heading = [f"Creates and mends the Secrets of app {app}. It holds their values, so do not save it."]
    nothing = f"No change to the Secrets of app {app} is known. A line with a made-up value or a salt is not compared."
    return whole_script(heading, "", steps or [command("echo", nothing)], target)


def _piped(value: object) -> str:
    """Return the start of a pipe. `printf` is built into the shell, so no list of processes shows the text."""
    return f"printf '%s' {shlex.quote(compact_json(value))} |"
