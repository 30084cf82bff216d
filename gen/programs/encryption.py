"""Runs a cipher's program. Plain text reaches it, and comes back, through pipes only."""

from pathlib import Path

from gen import secrets, yaml
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj, Ref
from gen.model.documents import dump_object
from gen.model.rendering import Rendering
from gen.programs import process
from gen.secrets.policy import SecretPolicy


def encrypt_if_secret(obj: Obj, policy: SecretPolicy, root: Path, path: str) -> Obj:
    """Return an object as the file at `path` may hold it: encrypted, if it is a Secret that has values."""
    cipher = policy.cipher
    if cipher is None or Kind.of(obj) != SECRET or not (obj.get("data") or obj.get("stringData")):
        return obj
    text = process.run(cipher.encrypt_command(path), root, cipher.advice_to_encrypt, dump_object(obj).encode())
    encrypted: Obj = yaml.load(text, f"the output of {cipher.name}")
    return encrypted


def decrypt(obj: Obj, root: Path) -> Obj | None:
    """Return an object in plain text, or None if there is no key for it."""
    cipher = secrets.cipher_of(obj)
    if cipher is None:
        return obj
    done = process.attempt(cipher.decrypt_command(), root, dump_object(obj).encode())
    if done.returncode:
        return None
    plain: Obj = yaml.load(done.stdout.decode(), f"the output of {cipher.name}")
    return plain


def decrypt_manifests(rendering: Rendering, root: Path) -> dict[Ref, Obj]:
    """Return in plain text each encrypted manifest for which there is a key."""
    decrypted = {}
    for ref, manifest in rendering.manifests.items():
        if secrets.is_encrypted(manifest.obj) and (plain := decrypt(manifest.obj, root)):
            decrypted[ref] = plain
    return decrypted
