"""What the rest of the code needs to know about a Secret mode."""

from dataclasses import dataclass
from typing import Protocol

from gen.kube.objects import Obj


class Cipher(Protocol):
    """A way to keep a Secret's values in git.

    It only describes its commands, which read an object on standard input and print one. `programs/encryption.py`
    runs them.
    """

    name: str
    config_file: str | None  # at the project's root. `commit` takes it along.
    advice_to_encrypt: str  # the next step when `encrypt_command` fails
    advice_to_apply: str  # the next step when its ciphertext is in an environment of another mode

    def encrypt_command(self, path: str) -> list[str]:
        """Return the command that encrypts a Secret for the file at `path`."""

    def decrypt_command(self) -> list[str]:
        """Return the command that decrypts an object. It fails where there is no key."""

    def has_envelope(self, obj: Obj) -> bool:
        """Say whether an object has this cipher's envelope: the fields that it adds beside the values."""

    def is_envelope_complete(self, obj: Obj) -> bool:
        """Say whether the envelope has all that decrypting needs. If not, the values count as plain text."""

    def is_ciphertext(self, value: object) -> bool:
        """Say whether one of a Secret's values is encrypted."""

    def without_envelope(self, obj: Obj) -> Obj:
        """Return the object without the envelope."""


@dataclass(frozen=True, kw_only=True)
class SecretPolicy:
    adopts_secrets: bool  # if not, their values are not even downloaded
    cipher: Cipher | None
    needs_applier_to_decrypt: bool  # if so, only an applier that lists the mode under `decrypts` can have it
