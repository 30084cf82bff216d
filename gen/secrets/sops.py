"""Secrets that sops encrypts, and that the applier decrypts."""

from gen.kube.objects import Obj, dig

_ENVELOPE = "sops"
_AS_YAML = ["--input-type", "yaml", "--output-type", "yaml"]


class Sops:
    name = "sops"
    config_file: str | None = ".sops.yaml"
    advice_to_encrypt = "Give .sops.yaml a creation rule for this file, or set SOPS_AGE_RECIPIENTS."
    advice_to_apply = (
        "With Flux, put `secrets: sops` in the overlay. Argo CD would write the ciphertext over the live value."
    )

    def encrypt_command(self, path: str) -> list[str]:
        # Signing the values alone leaves `render` and people free to change the metadata.
        values_only = ["--mac-only-encrypted", "--encrypted-regex", "^(data|stringData)$"]
        return ["sops", "--encrypt", *values_only, *_AS_YAML, "--filename-override", path, "/dev/stdin"]

    def decrypt_command(self) -> list[str]:
        # Like Flux, this does not ask for the signature to cover our labels.
        return ["sops", "decrypt", "--ignore-mac", *_AS_YAML]

    def has_envelope(self, obj: Obj) -> bool:
        return _ENVELOPE in obj

    def is_envelope_complete(self, obj: Obj) -> bool:
        return bool(dig(obj, _ENVELOPE, "mac"))

    def is_ciphertext(self, value: object) -> bool:
        return str(value).startswith("ENC[")

    def without_envelope(self, obj: Obj) -> Obj:
        return {key: value for key, value in obj.items() if key != _ENVELOPE}
