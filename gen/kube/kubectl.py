"""Builds kubectl command lines for the user to run."""

import shlex

from gen.kube.objects import Ref


def kubectl(verb: str, ref: Ref, *more: str) -> str:
    """Return a command that acts on one object, quoted so that it is safe to paste whatever the names."""
    scope = ["-n", ref.namespace] if ref.namespace else []
    return shlex.join(["kubectl", verb, f"{str(ref.kind).lower()}/{ref.name}", *scope, *more])
