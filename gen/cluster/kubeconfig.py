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
_CHECK = "Check it with `kubectl config view`."


@dataclass(frozen=True)
class Target:
    kubeconfig: Path | None
    context: str | None
    timeout: float


@dataclass(frozen=True, repr=False)
class Context:
    description: str
    namespace: str
    cluster: Obj
    user: Obj


def find_context(target: Target) -> Context:
    listed = [Path(path) for path in os.environ.get("KUBECONFIG", "").split(os.pathsep) if path]
    paths = [target.kubeconfig] if target.kubeconfig else listed or [Path.home() / ".kube" / "config"]
    configs = {path: _load(path) for path in paths if path == target.kubeconfig or path.exists()}
    name = target.context or next(filter(None, (each.get("current-context") for each in configs.values())), None)
    if name is None and "KUBERNETES_SERVICE_HOST" in os.environ and (SERVICE_ACCOUNT / "token").exists():
        return _in_cluster()
    if not configs:
        raise ClusterError(
            f"there is no kubeconfig at {', '.join(map(str, paths))}",
            "Set KUBECONFIG or pass --kubeconfig. To read a dump in place of a cluster, pass --from FILE.",
        )
    contexts = _entries(configs, "context")
    if name not in contexts:
        problem = f"the kubeconfig has no context {name!r}" if name else "the kubeconfig has no current context"
        raise ClusterError(problem, f"Pass --context with one that it has: {', '.join(contexts) or 'none'}.")
    context = contexts[name]
    cluster = _entries(configs, "cluster").get(str(context.get("cluster")), {})
    user = _entries(configs, "user").get(str(context.get("user")))
    if not isinstance(cluster.get("server"), str):
        raise ClusterError(f"context {name} of the kubeconfig names no cluster with a server", _CHECK)
    if context.get("user") and user is None:
        raise ClusterError(f"context {name} names user {context['user']!r}, which the kubeconfig lacks", _CHECK)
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
        raise ClusterError(f"{path} is not a kubeconfig", _CHECK)
    return config


def _entries(configs: dict[Path, Obj], section: str) -> dict[str, Obj]:
    """By name. The first file to use a name wins, and its paths are relative to it."""
    found: dict[str, Obj] = {}
    for path, config in configs.items():
        for entry in config.get(f"{section}s") or ():
            settings = dig(entry, section)
            found.setdefault(str(dig(entry, "name")), _anchored(settings, path.absolute().parent))
    return found


def _anchored(settings: Any, directory: Path) -> Obj:
    given = {key: value for key, value in settings.items() if value} if isinstance(settings, dict) else {}
    given |= {key: str(directory / str(given[key])) for key in _FILE_KEYS if key in given}
    if os.sep in str(dig(given, "exec", "command")):
        given["exec"] = {**given["exec"], "command": str(directory / given["exec"]["command"])}
    return given


def _in_cluster() -> Context:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    return Context(
        "this pod's cluster",
        (SERVICE_ACCOUNT / "namespace").read_text().strip(),
        {
            "server": f"https://{f'[{host}]' if ':' in host else host}:{port}",
            "certificate-authority": str(SERVICE_ACCOUNT / "ca.crt"),
        },
        {"tokenFile": str(SERVICE_ACCOUNT / "token")},
    )
