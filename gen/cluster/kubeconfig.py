"""Finds the context that kubectl would use.

The client library's own merge lets the last file win where kubectl takes the first, and its errors quote whole
entries, tokens included. So it is handed one finished context.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gen import yaml
from gen.errors import ClusterError
from gen.kube.objects import Obj, dig

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_CHECK_ADVICE = "Check it with `kubectl config view`."


@dataclass(frozen=True)
class Target:
    """The user's choice of cluster. Where a field is None, kubectl's default applies."""

    kubeconfig: Path | None
    context: str | None
    timeout: float


@dataclass(frozen=True, repr=False)
class Context:
    """One context with its cluster and user entries. It has no repr, because they hold credentials."""

    description: str
    namespace: str
    cluster: Obj
    user: Obj


def find_context(target: Target) -> Context:
    """Return the context that kubectl would use or, in a pod with no context set, the pod's own cluster."""
    paths = _kubeconfig_paths(target)
    # A missing file is an error only if it was given with --kubeconfig.
    configs = {path: _load(path) for path in paths if path == target.kubeconfig or path.exists()}
    name = target.context or _current_context(configs)
    if name is None and "KUBERNETES_SERVICE_HOST" in os.environ and (SERVICE_ACCOUNT / "token").exists():
        return _in_cluster()
    if not configs:
        raise ClusterError(
            f"there is no kubeconfig at {', '.join(map(str, paths))}",
            "Set KUBECONFIG or pass --kubeconfig. To read a dump in place of a cluster, pass --from FILE.",
        )
    return _named_context(configs, name)


def _kubeconfig_paths(target: Target) -> list[Path]:
    if target.kubeconfig:
        return [target.kubeconfig]
    listed = [Path(path) for path in os.environ.get("KUBECONFIG", "").split(os.pathsep) if path]
    return listed or [Path.home() / ".kube" / "config"]


def _current_context(configs: dict[Path, Obj]) -> Any:
    """Return the `current-context` of the first file that sets one, or None."""
    for config in configs.values():
        if config.get("current-context"):
            return config["current-context"]
    return None


def _named_context(configs: dict[Path, Obj], name: Any) -> Context:
    contexts = _entries(configs, "context")
    if name not in contexts:
        problem = f"the kubeconfig has no context {name!r}" if name else "the kubeconfig has no current context"
        raise ClusterError(problem, f"Pass --context with one that it has: {', '.join(contexts) or 'none'}.")
    context = contexts[name]
    cluster = _entries(configs, "cluster").get(str(context.get("cluster")), {})
    user = _entries(configs, "user").get(str(context.get("user")))
    if not isinstance(cluster.get("server"), str):
        raise ClusterError(f"context {name} of the kubeconfig names no cluster with a server", _CHECK_ADVICE)
    if context.get("user") and user is None:
        raise ClusterError(f"context {name} names user {context['user']!r}, which the kubeconfig lacks", _CHECK_ADVICE)
    if "://" not in cluster["server"]:
        cluster["server"] = f"https://{cluster['server']}"
    return Context(f"context {name}", str(context.get("namespace", "default")), cluster, user or {})


def _load(path: Path) -> Obj:
    try:
        config = yaml.load(path.read_text(encoding="utf-8-sig", errors="surrogateescape"), str(path)) or {}
    except OSError as error:
        raise ClusterError(f"cannot read the kubeconfig {path}: {error.strerror}", "Check the path.") from None
    sections = [dig(config, name) or [] for name in ("contexts", "clusters", "users")]
    if not isinstance(config, dict) or not all(isinstance(section, list) for section in sections):
        raise ClusterError(f"{path} is not a kubeconfig", _CHECK_ADVICE)
    return config


def _entries(configs: dict[Path, Obj], section: str) -> dict[str, Obj]:
    """Return the contexts, clusters or users of all the files, by name.

    The first file to use a name wins, and the entry's paths are relative to that file.
    """
    found: dict[str, Obj] = {}
    for path, config in configs.items():
        for entry in config.get(f"{section}s") or ():
            settings = dig(entry, section)
            found.setdefault(str(dig(entry, "name")), _resolve_paths(settings, path.absolute().parent))
    return found


def _resolve_paths(settings: Any, directory: Path) -> Obj:
    """Return the settings that are not empty, with relative file paths resolved against `directory`."""
    if not isinstance(settings, dict):
        return {}
    resolved = {key: value for key, value in settings.items() if value}
    for key in _FILE_KEYS:
        if key in resolved:
            resolved[key] = str(directory / str(resolved[key]))
    command = dig(resolved, "exec", "command")
    if os.sep in str(command):  # a bare name is looked up in PATH
        resolved["exec"] = {**resolved["exec"], "command": str(directory / command)}
    return resolved


def _in_cluster() -> Context:
    """Return the context of the pod that this program runs in."""
    host = os.environ["KUBERNETES_SERVICE_HOST"]
    port = os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if ":" in host:  # an IPv6 address
        host = f"[{host}]"
    return Context(
        "this pod's cluster",
        (SERVICE_ACCOUNT / "namespace").read_text().strip(),
        {
            "server": f"https://{host}:{port}",
            "certificate-authority": str(SERVICE_ACCOUNT / "ca.crt"),
        },
        {"tokenFile": str(SERVICE_ACCOUNT / "token")},
    )
