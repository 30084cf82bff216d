"""The `sops` program. Plain text reaches it, and comes back, through pipes only."""

from pathlib import Path

from gen import yaml
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj
from gen.model.documents import dump_object
from gen.programs import process

_AS_YAML = ("--input-type", "yaml", "--output-type", "yaml")


def encrypt(secret: Obj, root: Path, path: str) -> Obj:
    """For the recipients that `.sops.yaml` gives the file at `path`."""
    # Signing the values alone leaves `render` and people free to change the metadata.
    flags = ("--encrypt", "--mac-only-encrypted", "--encrypted-regex", "^(data|stringData)$", *_AS_YAML)
    text = process.run(
        ["sops", *flags, "--filename-override", path, "/dev/stdin"],
        root,
        "Give .sops.yaml a creation rule for this file, or set SOPS_AGE_RECIPIENTS.",
        dump_object(secret).encode(),
    )
    encrypted: Obj = yaml.load(text, "the output of sops")
    return encrypted


def decrypt(secret: Obj, root: Path) -> Obj | None:
    """None without the key. Like Flux, this does not ask for the signature to cover our labels."""
    done = process.attempt(["sops", "decrypt", "--ignore-mac", *_AS_YAML], root, dump_object(secret).encode())
    plain: Obj | None = None if done.returncode else yaml.load(done.stdout.decode(), "the output of sops")
    return plain


def is_needed(obj: Obj) -> bool:
    return Kind.of(obj) == SECRET and bool(obj.get("data") or obj.get("stringData"))
