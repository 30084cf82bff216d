"""Command lines for the user to run, safe to paste whatever the names."""

import shlex

from gen.kube.objects import Ref


def kubectl(verb: str, ref: Ref, *more: str) -> str:
    scope = ["-n", ref.namespace] if ref.namespace else []
    return shlex.join(["kubectl", verb, f"{str(ref.kind).lower()}/{ref.name}", *scope, *more])
