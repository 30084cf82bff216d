"""Installs the real programs that the tests and the demo run, from conda-forge, into `.tools/`."""

import asyncio
import os
import sys
from pathlib import Path

NEWEST = "1.34.3"
KUBERNETES = os.environ.get("GITOPS_GEN_KUBERNETES", NEWEST)
PREFIX = Path(__file__).resolve().parent.parent / (".tools" if KUBERNETES == NEWEST else f".tools-{KUBERNETES}")
BIN = PREFIX / "bin"
PACKAGES = (
    "etcd 3.4.*",
    f"kubernetes-server {KUBERNETES}.*",
    f"kubernetes-client {KUBERNETES}.*",
    "kubernetes-helm 4.2.0.*",
    "kustomize 5.8.1.*",
    "argocd-cli 3.4.3.*",
    "redis-server",
    "flux 2.8.8.*",
    "go-sops 3.13.1.*",
    "age 1.3.1.*",
    "kubeseal 0.27.1.*",
    "actionlint",
)
# The program must be called `helm`, since its field manager is named for its file.
HELM_3 = PREFIX / "helm-3" / "bin"
_OLDER_PACKAGES = ("kubernetes-helm 3.19.0.*",)
_RECEIPT = PREFIX / "installed"
_REFUSAL = PREFIX / "unavailable"


def install() -> None:
    """Install the packages, or record that conda-forge has no build of them for this platform."""
    from rattler import VirtualPackage, install, solve
    from rattler.exceptions import SolverError

    wanted = "\n".join((*PACKAGES, *_OLDER_PACKAGES))
    if _RECEIPT.exists() and _RECEIPT.read_text() == wanted:
        return
    print("Installing the control plane from conda-forge...", file=sys.stderr)
    PREFIX.mkdir(exist_ok=True)
    for prefix, packages in ((PREFIX, PACKAGES), (HELM_3.parent, _OLDER_PACKAGES)):
        try:
            records = asyncio.run(solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect()))
        except SolverError as error:
            _REFUSAL.write_text(f"conda-forge has no control plane for this platform: {error}")
            return
        asyncio.run(install(records, prefix, show_progress=False))
    _REFUSAL.unlink(missing_ok=True)
    _RECEIPT.write_text(wanted)


def unavailable() -> str | None:
    """Why the programs cannot be run here, or None if they can."""
    if _REFUSAL.exists():
        return _REFUSAL.read_text()
    return None if _RECEIPT.exists() else "the control plane is not installed; run `make tools`"


def environment(home: Path) -> dict[str, str]:
    """An environment with our programs in it, and none of the user's kubeconfig, proxies or git settings."""
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), str(BIN), os.environ["PATH"]]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "KUBECONFIG": str(home / "no-kubeconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "gitops-gen lab",
        "GIT_AUTHOR_EMAIL": "lab@example.com",
        "GIT_COMMITTER_NAME": "gitops-gen lab",
        "GIT_COMMITTER_EMAIL": "lab@example.com",
        # Kingfisher takes seconds to compile its rules, and would do so for each new home.
        "KF_RULE_CACHE_DIR": str(Path(sys.prefix, "kingfisher-rules")),
        "GOGC": os.environ.get("GOGC", "100"),  # Go's default, which a caller may raise to trade memory for time
    }


if __name__ == "__main__":
    install()
    # rattler's threads outlive its calls, and can crash an interpreter that is shutting down. This skips the shutdown.
    os._exit(0)
