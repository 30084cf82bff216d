"""Secrets that sops encrypts, and that the applier decrypts."""

import json
from collections.abc import Sequence

from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import leaves

_ENVELOPE = "sops"
_AS_YAML = ["--input-type", "yaml", "--output-type", "yaml"]
_NAMES_OF_KEYS = ("recipient", "fp", "arn", "resource_id", "key_id", "vault_url", "name", "vault_address", "key_name")
# The cluster stores this kind with its envelope, and an operator decrypts it there.
_STORED_ENCRYPTED = Kind("isindir.github.com", "SopsSecret")


class Sops:
    name = "sops"
    config_file: str | None = ".sops.yaml"
    oldest_version = (3, 10)  # the first to decrypt standard input
    version_command: Sequence[str] = ("sops", "--version", "--disable-version-check")
    advice_to_encrypt = (
        "Give .sops.yaml a creation rule for that file, or set SOPS_AGE_RECIPIENTS. "
        "The rule must encrypt all of `data`, and leave `apiVersion`, `kind` and `metadata` plain."
    )
    advice_to_apply = (
        "With Flux, put `secrets: sops` in the overlay. Argo CD would write the ciphertext over the live value, "
        "so there use `secrets: sealed` or `secrets: external`."
    )

    def encrypt_commands(self, path: str) -> list[list[str]]:
        # Signing the values alone leaves `render` and people free to change the metadata.
        command = ["sops", "--encrypt", "--mac-only-encrypted", *_AS_YAML, "--filename-override", path]
        # The user's own rule of what to encrypt comes first, since sops refuses to be given two.
        return [[*command, "/dev/stdin"], [*command, "--encrypted-regex", "^(data|stringData)$", "/dev/stdin"]]

    def decrypt_command(self) -> list[str]:
        # Like Flux, this does not ask for the signature to cover our labels.
        return ["sops", "decrypt", "--ignore-mac", *_AS_YAML]

    def set_command(self, file: str, field: str, key: str) -> list[str]:
        return ["sops", "set", "--ignore-mac", "--value-stdin", *_AS_YAML, file, _index(field, key)]

    def unset_command(self, file: str, field: str, key: str) -> list[str]:
        return ["sops", "unset", "--ignore-mac", *_AS_YAML, file, _index(field, key)]

    def has_envelope(self, obj: Obj) -> bool:
        return _ENVELOPE in obj and Kind.of(obj) != _STORED_ENCRYPTED

    def is_envelope_complete(self, obj: Obj) -> bool:
        return bool(dig(obj, _ENVELOPE, "mac"))

    def recipients(self, obj: Obj) -> set[str]:
        return {str(value) for path, value in leaves(obj.get(_ENVELOPE)) if path and path[-1] in _NAMES_OF_KEYS}

    def is_ciphertext(self, value: object) -> bool:
        return str(value).startswith("ENC[")

    def without_envelope(self, obj: Obj) -> Obj:
        return {key: value for key, value in obj.items() if key != _ENVELOPE}


def _index(*keys: str) -> str:
    return "".join(json.dumps([key]) for key in keys)
