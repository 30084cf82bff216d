"""The names that we make: of labels, apps and files. Users store them, so they must never change."""

import hashlib
import re
from collections.abc import Sequence

from gen.apiserver.naming_rules import DNS_LABEL, is_legal
from gen.errors import InputError
from gen.kube.objects import Ref

PREFIX = "gitops-gen/"
APP_LABEL = f"{PREFIX}app"
SYNC_LABEL = f"{PREFIX}sync"
COMPONENT_LABEL = f"{PREFIX}component"
PACKAGE = f"{PREFIX}package"
OWNERS = f"{PREFIX}owners"
ROLE, RETIRED = f"{PREFIX}role", "retired-owner"
RECOMMENDED_LABELS = tuple(
    f"app.kubernetes.io/{name}" for name in ("name", "instance", "version", "component", "part-of", "managed-by")
)
REVISION = f"{PREFIX}revision"

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")
_LONGEST_STEM = 100  # leaves room for the directories in Windows' 260 characters
NAME_RULE = "at most 63 lower-case letters, digits and inner hyphens, and no Windows device such as `aux`"


def is_dns_label(text: str) -> bool:
    return is_legal(DNS_LABEL, text)


def is_name(text: str) -> bool:
    """Whether an environment, app or template may be called this. It becomes a directory and a label."""
    return is_dns_label(text) and not _WINDOWS_DEVICE.fullmatch(text)


def as_list(given: Sequence[str]) -> Sequence[str]:
    """A lone string passes for a sequence of strings, but means one name and not its letters."""
    return [given] if isinstance(given, str) else given


def check_name(text: str, what: str) -> str:
    if not is_name(text):
        raise InputError(f"{text!r} cannot be the name of {what}", f"Use {NAME_RULE}.")
    return text


def app_for_namespace(namespace: str) -> str:
    return namespace if is_name(namespace) else shortened(f"{_plain(namespace).replace('.', '-')}-namespace")


def sync_name(env: str, app: str) -> str:
    """The name of an app's Application or Kustomization.

    The environment is part of it because one Argo CD may serve several clusters, and so that an app
    called `flux-system` does not replace the Kustomization that runs Flux.
    """
    return shortened(f"{env}-{app}")


def root_sync_name(env: str) -> str:
    """Of the Application or Kustomization that applies `sync/`, and of our AppProject or GitRepository."""
    return shortened(f"gitops-gen-{env}")


def shortened(name: str) -> str:
    """The name or, if it is too long for a label's value, a unique one that is not."""
    return name if len(name) <= 63 else f"{name[:54]}-{_digest(name)[:8]}"


def file_name(ref: Ref, app: str) -> str:
    """A name that depends on this object alone, and that no other has, even where case is ignored.

    The parts cannot be mistaken for each other: a custom group has a dot, and a namespace has none.
    """
    group = "" if ref.kind.builtin else ref.kind.group
    namespace = "" if ref.namespace == app else ref.namespace
    parts = [part for part in (ref.kind.name.lower(), group, namespace, ref.name) if part]
    plain = [_plain(part) for part in parts]
    stem = "_".join([plain[0].replace(".", "-").lstrip("-"), *plain[1:]])
    if stem != "_".join(parts) or len(stem) > _LONGEST_STEM:
        stem = f"{stem[: _LONGEST_STEM - 13]}+{_digest(ref.key)[:12]}"
    return f"{stem}.yaml"


def _plain(text: str) -> str:
    return re.sub(r"[^a-z0-9.-]", "-", text.lower())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
