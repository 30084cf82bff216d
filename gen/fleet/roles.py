"""Says in a word or two what a field is for, such as `replicas` or `memory limit`."""

import re

from gen.fleet.skeleton import Hole
from gen.kube.kinds import NAMESPACE
from gen.kube.paths import Item

VERSION_ROLES = ("tag", "digest", "image")
_FLAG = re.compile(r"(?P<before>--?(?P<key>[\w.-]+)=)(?P<value>.*)(?P<after>)")
_LINE = re.compile(
    r"""(?P<before>[\s"'-]*(?:export )?(?P<key>[\w.-]+)["']?\s*[=:\s]\s*(?P<quote>["']?))"""
    r"""(?P<value>.*?)(?P<after>(?P=quote)[,;]?)"""
)
_LONGEST_LINE = 1000
_SINGULAR = {"hosts": "host", "hostnames": "host", "dnsNames": "host", "limits": "limit", "requests": "request"}
_TOO_GENERAL = ("name", "value", "number", "key", "type", "enabled", "path")


def setting_in(text: str, *, is_line: bool) -> re.Match[str] | None:
    """Match a flag such as `--level=debug`, or a line such as `level = debug`, with the text around the value."""
    if len(text) > _LONGEST_LINE:
        return None
    return (_LINE if is_line else _FLAG).fullmatch(text)


def role_of(hole: Hole) -> str:
    path, kind = hole.path, hole.subject.kind
    if hole.role:
        return hole.role
    if not path:
        return f"{hole.subject.name} {kind.name} enabled"
    if kind == NAMESPACE and path == ("metadata", "name"):
        return "namespace"
    if len(path) > 2 and path[-3] == "env" and isinstance(path[-2], Item) and path[-1] == "value":
        return str(path[-2].key[0][1])
    *parents, last = [step for step in path if isinstance(step, str)]
    parent = parents[-1] if parents else ""
    if parent in ("limits", "requests") and last != "storage":
        return f"{last.rpartition('/')[2]} {_SINGULAR[parent]}"
    if last in _TOO_GENERAL and parent not in ("data", "labels", "matchLabels", "annotations", "metadata", ""):
        return f"{kind.name if parent == 'spec' else parent.removesuffix('Ref')} {last}"
    return _SINGULAR.get(last, last.rpartition("/")[2])


def names_a_version(name: tuple[str, ...]) -> bool:
    return name[-1].lower().rstrip("0123456789").endswith(VERSION_ROLES)


def identifier(text: str) -> str:
    """Return a text as one word that a template can spell: `logLevel` for `LOG_LEVEL`."""
    words = re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Za-z][a-z0-9]*|[0-9]+", text)
    joined = "".join(word.capitalize() for word in words)
    if not joined[:1].isalpha():
        joined = f"value{joined}"
    return joined[0].lower() + joined[1:]
