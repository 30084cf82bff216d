"""A small, untidy installation, as a few years of kubectl leave it."""

import shlex
from pathlib import Path

from lab.controlplane import ControlPlane

MANIFESTS = Path(__file__).with_name("shop.yaml")
DUMP = Path(__file__).with_name("dump.json")
DUMPED_KINDS = "ns,sa,cm,svc,deploy,sts,hpa,pv,pvc,netpol,clusterrole,clusterrolebinding"
BY_HAND = (
    "scale deployment web --replicas=4",
    "set env deployment/web LOG_LEVEL=info",
    "rollout restart deployment web",
    'patch serviceaccount default -p \'{"imagePullSecrets": [{"name": "registry"}]}\'',
    "create configmap legacy --from-literal=url=postgres://shop:made-up-for-the-demo@db/shop",
    "create configmap scan-results --from-literal=findings=0 --field-manager=image-scanner",
)


def install(plane: ControlPlane) -> None:
    plane.kubectl("apply", "-f", MANIFESTS)
    plane.kubectl("wait", "-n", "shop", "pvc/db", "--for=jsonpath={.status.phase}=Bound", "--timeout=60s")
    for command in BY_HAND:
        plane.kubectl("-n", "shop", *shlex.split(command))
    plane.settle()
