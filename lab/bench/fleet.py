"""The objects of the benchmark: namespaces of 50 sets, each a Deployment, Service, ConfigMap and ServiceAccount."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gen.kube.objects import Obj
from lab.controlplane import ControlPlane
from lab.processes import wait_for

KINDS = "deployments,services,configmaps,serviceaccounts"
SETS = 50
PER_NAMESPACE = SETS * 4


def fill(plane: ControlPlane, start: int, stop: int) -> None:
    """Raise the number of objects from `start` to `stop`."""

    def fill_one(namespace: str) -> None:
        plane.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
        for number in range(SETS):
            for obj in one_set(namespace, f"service-{number}"):
                plane.create(obj)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill_one, (f"team-{each}" for each in range(start // PER_NAMESPACE, stop // PER_NAMESPACE))))
    versions = [""]

    def is_quiet() -> bool:
        time.sleep(2)
        versions.append(plane.request("GET", "/apis/apps/v1/replicasets?limit=1")["metadata"]["resourceVersion"])
        return bool(versions[-2]) and int(versions[-1]) - int(versions[-2]) < 5

    wait_for(is_quiet, "the controllers to finish", 900)


def write_dump(plane: ControlPlane, path: Path, objects: int) -> None:
    """One namespace as the server holds it, copied as often as it takes."""
    listed = json.loads(plane.kubectl("get", KINDS, "-n", "team-0", "-o", "json", "--show-managed-fields"))
    text = ",".join(map(json.dumps, listed["items"]))
    copies = (text.replace('"team-0"', f'"team-{number}"') for number in range(objects // PER_NAMESPACE))
    path.write_text(f'{{"apiVersion": "v1", "kind": "List", "items": [{",".join(copies)}]}}')


def one_set(namespace: str, name: str) -> Iterator[Obj]:
    labels = {"app": name}
    container = {
        "name": "app",
        "image": f"example.com/{name}:1.0",
        "ports": [{"containerPort": 8080}],
        "env": [{"name": "MODE", "value": "production"}],
        "envFrom": [{"configMapRef": {"name": name}}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
    }
    pod = {"metadata": {"labels": labels}, "spec": {"serviceAccountName": name, "containers": [container]}}
    contents: dict[tuple[str, str], Obj] = {
        ("v1", "ServiceAccount"): {},
        ("v1", "ConfigMap"): {"data": {"LOG_LEVEL": "info", "app.ini": f"[app]\nname = {name}\nworkers = 4\n"}},
        ("v1", "Service"): {"spec": {"selector": labels, "ports": [{"port": 80, "targetPort": 8080}]}},
        ("apps/v1", "Deployment"): {"spec": {"selector": {"matchLabels": labels}, "template": pod}},
    }
    for (api_version, kind), content in contents.items():
        metadata = {"name": name, "namespace": namespace, "labels": labels}
        yield {"apiVersion": api_version, "kind": kind, "metadata": metadata, **content}
