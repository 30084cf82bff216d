"""What the shell scripts share that a person runs, since gitops-gen never writes to a cluster."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent

from gen.kube.objects import Ref
from gen.words import printable

_COMMON = """\
set -euf

kube() {{ kubectl{flags} "$@"; }}
fail() {{ echo "error: $*" >&2; exit 1; }}
"""

_SAME_CLUSTER = """\
uid=$(kube get namespace kube-system -o jsonpath='{{.metadata.uid}}')
[ "$uid" = {uid} ] || fail "kubectl reaches another cluster than the one that this script was made for"
"""


@dataclass(frozen=True)
class Target:
    """The cluster that a script is for."""

    env: str
    kubectl_flags: Sequence[str]
    uid: str | None  # of kube-system


def whole_script(heading: Sequence[str], functions: str, steps: Sequence[str], target: Target | None) -> str:
    """Put a script together. Its steps are in a function, so a shell runs none of them unless it has read them all."""
    parts = ["#!/bin/sh\n" + "".join(f"{comment(line)}\n" for line in heading)]
    body = "\n".join(steps) + "\n"
    if target:
        parts[0] += _COMMON.format(flags="".join(f" {shlex.quote(flag)}" for flag in target.kubectl_flags))
        if target.uid:
            body = _SAME_CLUSTER.format(uid=shlex.quote(target.uid)) + body
    parts += [functions, f"main() {{\n{indent(body, '  ')}}}\n", "main\n"]
    return "\n".join(filter(None, parts))


def name_and_namespace(ref: Ref) -> tuple[str, str]:
    return f"{str(ref.kind).lower()}/{ref.name}", ref.namespace


def command(*words: str) -> str:
    return shlex.join(words)


def comment(text: str) -> str:
    return f"# {printable(text)}"


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
