"""What the rest of the code needs to know about a Secret mode.

A mode keeps a Secret in git in one of two ways. A cipher encrypts the Secret itself, and the applier decrypts it.
A stand-in is an object of another kind, from which a controller in the cluster makes the Secret.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from gen.kube.objects import Kind, Obj, Ref


class Cipher(Protocol):
    """A way to keep a Secret's values in git.

    It only describes its commands, which read an object on standard input and print one. `programs/encryption.py`
    runs them.
    """

    name: str
    config_file: str | None  # at the project's root. `commit` takes it along.
    oldest_version: tuple[int, int]
    version_command: Sequence[str]
    advice_to_encrypt: str  # the next step when no command of `encrypt_commands` works
    advice_to_apply: str  # the next step when its ciphertext is in an environment of another mode

    def encrypt_commands(self, path: str) -> list[list[str]]:
        """Return commands that encrypt a Secret for the file at `path`. The first whose result will do counts."""

    def decrypt_command(self) -> list[str]:
        """Return the command that decrypts an object. It fails where there is no key."""

    def set_command(self, file: str, field: str, key: str) -> list[str]:
        """Return the command that sets one value in an encrypted file, to the JSON on standard input."""

    def unset_command(self, file: str, field: str, key: str) -> list[str]:
        """Return the command that removes one value from an encrypted file."""

    def has_envelope(self, obj: Obj) -> bool:
        """Say whether an object has this cipher's envelope: the fields that it adds beside the values."""

    def is_envelope_complete(self, obj: Obj) -> bool:
        """Say whether the envelope has all that decrypting needs. If not, the values count as plain text."""

    def recipients(self, obj: Obj) -> set[str]:
        """Return the public names of the keys that can decrypt an object."""

    def is_ciphertext(self, value: object) -> bool:
        """Say whether one of a Secret's values is encrypted."""

    def without_envelope(self, obj: Obj) -> Obj:
        """Return the object without the envelope."""


class StandInKind(Protocol):
    """A kind of object from which a controller makes a Secret."""

    kind: Kind
    settings_key: str  # of the overlay, whose value is a `StandInMaker`
    settings_example: str
    values_unseen: str  # why we cannot tell what values the Secret will get. Empty if we keep a hash of them.

    def outline(self, stand_in: Obj) -> Obj:
        """Return the Secret that the controller makes, with empty values and without the controller's marks."""

    def with_outline(self, stand_in: Obj, outline: Obj) -> Obj:
        """Return the stand-in changed so that it has this outline, as far as that needs no values."""

    def command_to_consent(self, stand_in: Obj, live: Obj) -> str:
        """Return the command without which the controller leaves a live Secret alone. Empty if none is needed."""

    def replaces(self, stand_in: Obj, live: Obj | None) -> tuple[str, ...]:
        """Return which of `data`, `labels` and `annotations` lose the entries that the stand-in lacks."""

    def advice(self, env: str) -> list[str]:
        """Return what `adopt` says once it has written objects of this kind."""


class StandInMaker(Protocol):
    """A mode's settings in the overlay."""

    def stand_in_for(self, secret: Obj, live: Obj, env: str, cluster: Mapping[Ref, Obj]) -> Obj:
        """Return the stand-in for a cleaned Secret, as yet without ciphertext.

        `live` also has the entries that stay out of git, which the controller must not erase.
        """

    def why_left_out(self, secret: Obj, cluster: Mapping[Ref, Obj]) -> str | None:
        """Return why a Secret can have no stand-in, or None."""

    def warnings(self, secret: Obj, stand_in: Obj) -> list[str]:
        """Return what the user should know about a new stand-in."""


@dataclass(frozen=True, kw_only=True)
class SecretPolicy:
    adopts_secrets: bool = True  # if not, their values are not even downloaded
    cipher: Cipher | None = None
    stand_in: StandInKind | None = None
    needs_applier_to_decrypt: bool = False  # if so, only an applier that lists the mode under `decrypts` can have it

    @property
    def keeps_values_in_git(self) -> bool:
        return self.cipher is not None or (self.stand_in is not None and not self.stand_in.values_unseen)
