"""Runs a cipher's program. Plain text reaches it, and comes back, through pipes only."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from gen import progress, secrets, yaml
from gen.apiserver.normal_forms import as_sent
from gen.errors import ProgramError
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj, Ref, with_metadata
from gen.kube.paths import find, leaves
from gen.model import names
from gen.model.documents import dump_object
from gen.model.rendering import Rendering
from gen.programs import process
from gen.secrets.outlines import MARK_FIELDS, entries_of
from gen.secrets.policy import Cipher, SecretPolicy

_VALUE_FIELDS = ("data", "stringData")


def encrypt_if_secret(obj: Obj, policy: SecretPolicy, root: Path, path: str) -> Obj:
    """Return an object as the file at `path` may hold it: encrypted, if it is a Secret that has values."""
    cipher = policy.cipher
    if cipher is None or Kind.of(obj) != SECRET or not (obj.get("data") or obj.get("stringData")):
        return obj
    # `render` adds plain labels and annotations, so these show whether the user's rule leaves room for them.
    with_marks = obj
    for field in MARK_FIELDS:
        with_marks = with_metadata(with_marks, field, {names.APP_LABEL: names.TOOL_NAME})
    complaint = ""
    for command in cipher.encrypt_commands(path):
        done = process.attempt(command, root, dump_object(with_marks).encode())
        if done.returncode:
            _require_version(cipher, root)
            complaint = complaint or f"{cipher.name} failed:\n  {process.complaint_of(done)}"
            continue
        encrypted: Obj = yaml.load(done.stdout.decode(), f"the output of {cipher.name}")
        fault = _fault_in(encrypted, cipher)
        if fault is None:
            return encrypted | {"metadata": obj["metadata"]}
        complaint = f"its rule in {cipher.config_file} {fault}"
    raise ProgramError(f"cannot encrypt {Ref.of(obj)} for {path}: {complaint}", cipher.advice_to_encrypt)


def _fault_in(encrypted: Obj, cipher: Cipher) -> str | None:
    """Return what is wrong with the choice of fields that were encrypted, or None."""
    for field in _VALUE_FIELDS:
        for key, value in entries_of(encrypted, field).items():
            if value and not cipher.is_ciphertext(value):
                return f"leaves {field}.{key} plain"
    for field in ("apiVersion", "kind", "metadata", "immutable"):
        if any(cipher.is_ciphertext(value) for _, value in leaves(encrypted.get(field))):
            return f"encrypts {field}"
    return None


def encrypt_again(encrypted: Obj, before: Obj, after: Obj, policy: SecretPolicy, root: Path, path: str) -> Obj:
    """Return `encrypted`, whose plain text is `before`, with the content of `after`.

    The values that stay keep their ciphertext, so that a review shows which one changed. All is encrypted anew where
    the recipients have changed, where the program is too old, or where more than the metadata and the values differs.
    """
    anew = encrypt_if_secret(after, policy, root, path)
    cipher = secrets.cipher_of(encrypted)
    if cipher is None or not secrets.is_encrypted(anew) or cipher.recipients(anew) != cipher.recipients(encrypted):
        return anew
    old, new = as_sent(before), as_sent(after)
    if any(old.get(field) != new.get(field) for field in {*old, *new} - {"metadata", "data"}):
        return anew
    return _change_values(encrypted | {"metadata": after["metadata"]}, old, new["data"], cipher, root) or anew


def _change_values(encrypted: Obj, old: Obj, values: Mapping[str, str], cipher: Cipher, root: Path) -> Obj | None:
    """Edit the values of an encrypted Secret one by one, in a file that holds only ciphertext. None if that fails."""
    # Setting a value to itself keeps its ciphertext, and signs the file again.
    to_set = [key for key, value in values.items() if entries_of(old, "data").get(key) != value] or [min(values)]
    to_remove = [
        (field, str(key))
        for field in _VALUE_FIELDS
        for (_, key), _ in find(encrypted, f"{field}.*")
        if key not in values or (field != "data" and key in to_set)
    ]
    with TemporaryDirectory() as directory:
        file = Path(directory, "secret.yaml")
        file.write_text(dump_object(encrypted), encoding="utf-8")

        def try_to_set(key: str, value: str) -> bool:
            command = cipher.set_command(str(file), "data", key)
            if process.attempt(command, root, json.dumps(value).encode()).returncode:
                return False
            return _fault_in(yaml.load(file.read_text(encoding="utf-8"), cipher.name), cipher) is None

        for key in to_set:
            # The file's own rule may not cover a new key, so a harmless value goes first.
            is_covered = cipher.is_ciphertext(entries_of(encrypted, "data").get(key)) or try_to_set(key, "trial")
            if not is_covered or not try_to_set(key, values[key]):
                return None
        if any(process.attempt(cipher.unset_command(str(file), *place), root).returncode for place in to_remove):
            return None
        changed: Obj = yaml.load(file.read_text(encoding="utf-8"), f"the output of {cipher.name}")
    return changed


def decrypt(obj: Obj, root: Path) -> Obj | None:
    """Return an object in plain text, or None if there is no key for it."""
    cipher = secrets.cipher_of(obj)
    if cipher is None:
        return obj
    done = process.attempt(cipher.decrypt_command(), root, dump_object(obj).encode())
    if done.returncode:
        _require_version(cipher, root)
        return None
    plain: Obj = yaml.load(done.stdout.decode(), f"the output of {cipher.name}")
    return plain


def decrypt_manifests(rendering: Rendering, root: Path) -> dict[Ref, Obj]:
    """Return in plain text each encrypted manifest for which there is a key."""
    decrypted = {}
    for ref, manifest in progress.counted("Decrypting", rendering.manifests.items()):
        if secrets.is_encrypted(manifest.obj) and (plain := decrypt(manifest.obj, root)):
            decrypted[ref] = plain
    return decrypted


def _require_version(cipher: Cipher, root: Path) -> None:
    """Refuse a program that is too old, whose failure would otherwise pass for a missing key or rule."""
    printed = process.attempt(cipher.version_command, root).stdout.decode(errors="replace")
    version = re.search(r"(\d+)\.(\d+)", printed)
    if version and (int(version[1]), int(version[2])) < cipher.oldest_version:
        oldest = ".".join(map(str, cipher.oldest_version))
        raise ProgramError(f"{cipher.name} {version[0]} is too old", f"Install {cipher.name} {oldest} or newer.")
