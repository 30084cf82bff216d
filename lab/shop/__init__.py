"""A small, untidy installation, as a few years of kubectl leave it."""

import shlex
import zlib
from pathlib import Path

from lab.controlplane import ControlPlane

MANIFESTS = Path(__file__).with_name("shop.yaml")
DUMP = Path(__file__).with_name("dump.yaml")
_NOT_THE_CA = "metadata.name!=kube-root-ca.crt"
BY_HAND = (
    "scale deployment web --replicas=4",
    "set env deployment/web LOG_LEVEL=info",
    "rollout restart deployment web",
    'patch serviceaccount default -p \'{"imagePullSecrets": [{"name": "registry"}]}\'',
    "create configmap legacy --from-literal=url=postgres://shop:made-up-for-the-demo@db/shop",
    "create configmap scan-results --from-literal=findings=0 --field-manager=image-scanner",
)


def install(plane: ControlPlane, name: str = "shop") -> str:
    """Into the namespace `name`, which it gives back. Each name has a node port of its own."""
    port = 30080 if name == "shop" else 30030 + zlib.crc32(name.encode()) % 50
    plane.kubectl("apply", "-f", "-", stdin=MANIFESTS.read_text().replace("shop", name).replace("30080", str(port)))
    plane.kubectl("wait", "-n", name, "pvc/db", "--for=jsonpath={.status.phase}=Bound", "--timeout=60s")
    for command in BY_HAND:
        plane.kubectl("-n", name, *shlex.split(command))
    plane.settle()
    return name


def dump(plane: ControlPlane) -> str:
    """The text of DUMP, which the demo reads where it cannot run a control plane."""
    show = ("-o", "yaml", "--show-managed-fields")
    inside = plane.kubectl(
        "get", "sa,cm,svc,deploy,sts,hpa,pvc,netpol", "-n", "shop", "--field-selector", _NOT_THE_CA, *show
    )
    outside = ("ns/shop", "pv/shop-db", "clusterrole/shop:node-reader", "clusterrolebinding/shop:node-reader")
    return f"# Written by `python -m lab.demo --save-dump`.\n{inside}---\n{plane.kubectl('get', *outside, *show)}"
