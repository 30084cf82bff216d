"""The names that we give to labels, apps and the applier's objects. Users store them, so they must never change."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from gen.apiserver.naming_rules import DNS_LABEL, is_legal
from gen.errors import InputError

TOOL_NAME = "gitops-gen"
PREFIX = f"{TOOL_NAME}/"

APP_LABEL = f"{PREFIX}app"
SYNC_LABEL = f"{PREFIX}sync"
COMPONENT_LABEL = f"{PREFIX}component"
CHART_SECRET_LABEL = f"{PREFIX}secret-of"
REVISION_LABEL = f"{PREFIX}revision"
RECOMMENDED_LABELS = tuple(
    f"app.kubernetes.io/{name}" for name in ("name", "instance", "version", "component", "part-of", "managed-by")
)

OWNERS_ANNOTATION = f"{PREFIX}owners"
ROLE_ANNOTATION = f"{PREFIX}role"
HOOK_ANNOTATION = f"{PREFIX}hook"
KEYS_ANNOTATION = f"{PREFIX}keys"
MOVING_ANNOTATION = f"{PREFIX}moving-to"
HELD_ANNOTATION = f"{PREFIX}protected-for-move"
RETIRING_ANNOTATION = f"{PREFIX}retiring"
LEFTOVERS_ANNOTATION = f"{PREFIX}leftovers"
TO_DELETE = "delete"
TO_KEEP = "keep"
OWNER_ROLE = "owner"
RETIRED_OWNER_ROLE = "retired-owner"

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")
_NAME_RULE = "at most 63 lower-case letters, digits and inner hyphens, and no Windows device such as `aux`"


def is_dns_label(text: str) -> bool:
    return is_legal(DNS_LABEL, text)


@lru_cache(maxsize=1024)
def is_name(text: str) -> bool:
    """Say whether an environment, app or template may be called this. The name becomes a directory and a label."""
    return is_dns_label(text) and not _WINDOWS_DEVICE.fullmatch(text)


def check_name(text: str, what: str) -> str:
    if not is_name(text):
        raise InputError(f"{text!r} cannot be the name of {what}", f"Use {_NAME_RULE}.")
    return text


def _validate_name(text: str) -> str:
    if not is_name(text):
        raise ValueError(f"{text!r} is not a name of {_NAME_RULE}")
    return text


# The type of such a name in a file.
Name = Annotated[str, AfterValidator(_validate_name)]


def as_list(given: Sequence[str]) -> list[str]:
    """Return the names that a caller gave. A lone string means one name, and not its letters."""
    return [given] if isinstance(given, str) else list(given)


def app_for_namespace(namespace: str) -> str:
    if is_name(namespace):
        return namespace
    return shorten(f"{simplify(namespace).replace('.', '-')}-namespace")


def sync_name(env: str, app: str) -> str:
    """Return the name of an app's Application or Kustomization.

    The environment is part of it because one Argo CD may serve several clusters, and so that an app
    called `flux-system` does not replace the Kustomization that runs Flux.
    """
    return shorten(f"{env}-{app}")


def root_sync_name(env: str) -> str:
    """Return the name of the object that applies `sync/`, which our AppProject or GitRepository has too."""
    return shorten(f"{TOOL_NAME}-{env}")


@lru_cache(maxsize=4096)
def simplify(text: str) -> str:
    """Return the text in lower case, with a hyphen for each character that is no letter, digit or dot."""
    return re.sub(r"[^a-z0-9.-]", "-", text.lower())


def shorten(name: str) -> str:
    """Return the name or, if it is too long for a label's value, a unique one that is not."""
    if len(name) <= 63:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return f"{name[:54]}-{digest[:8]}"
