"""Seals a Secret's values with the real `kubeseal`. They reach it through a pipe, and it reaches no cluster."""

import json
from pathlib import Path

from gen.kube.objects import Obj, Ref, dig
from gen.programs import process
from gen.secrets.sealed import CIPHERTEXT


def seal(secret: Obj, certificate: str, root: Path) -> dict[str, str]:
    """Return the ciphertext of each value. `certificate` is a path from the project's root."""
    ref = Ref.of(secret)
    # kubeseal copies the metadata to its output, and takes the scope from it. So it gets none but the name.
    bare = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": ref.name, "namespace": ref.namespace}}
    command = ["kubeseal", "--format=json", "--scope=strict", f"--cert={root / certificate}"]
    advice = f"If {certificate} is wrong or has expired, write it anew with `kubeseal --fetch-cert`."
    output = process.run(command, root, advice, json.dumps(bare | {"data": secret["data"]}).encode())
    return dict(sorted(dig(json.loads(output), *CIPHERTEXT).items()))
