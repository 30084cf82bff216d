"""Seals a Secret's values with the real `kubeseal`. They reach it through a pipe, and it reaches no cluster."""

import json
from codecs import BOM_UTF8
from pathlib import Path
from tempfile import TemporaryDirectory

from gen.kube.objects import Obj, Ref, dig
from gen.programs import process
from gen.secrets.sealed import CIPHERTEXT


def seal(secret: Obj, certificate: str, root: Path) -> dict[str, str]:
    """Return the ciphertext of each value. `certificate` is a path from the project's root."""
    ref = Ref.of(secret)
    # kubeseal copies the metadata to its output, and takes the scope from it. So it gets none but the name.
    bare = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": ref.name, "namespace": ref.namespace}}
    advice = f"If {certificate} is wrong or has expired, write it anew with `kubeseal --fetch-cert`."
    with TemporaryDirectory() as directory:
        copy = Path(directory, "certificate.pem")  # without a byte-order mark, at which kubeseal fails
        copy.write_bytes((root / certificate).read_bytes().removeprefix(BOM_UTF8))
        command = ["kubeseal", "--format=json", "--scope=strict", f"--cert={copy}"]
        output = process.run(command, root, advice, json.dumps(bare | {"data": secret["data"]}).encode())
    return dict(sorted(dig(json.loads(output), *CIPHERTEXT).items()))
