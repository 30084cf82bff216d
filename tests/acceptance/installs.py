"""Puts public installations on a control plane."""

import subprocess

from gen import yaml
from lab.controlplane import ApiRefusal

ROUTES = {"client-side": ["apply"], "server-side": ["apply", "--server-side"], "create": ["create"]}
# The releases of OpenEBS share their names, so each needs a cluster of its own.
APART = ("openebs-1.12", "openebs-2.12")


def files_of(public_data, group):
    """The files of one of APART, or of `all-others`."""
    found = sorted(public_data.glob("installs/*/*.yaml"))
    files = [path for path in found if (path.parent.name if path.parent.name in APART else "all-others") == group]
    assert files, f"{public_data} has no installs of {group}"
    return files


def install(plane, path, route):
    """The objects of the file that the server accepts."""
    command = ["kubectl", *ROUTES[route], "-f", path]
    done = subprocess.run(command, env=plane.env, capture_output=True, text=True)
    objects = [obj for _, obj in yaml.load_all(path.read_text(), path.name)]
    accepted = []
    for obj in objects:
        try:
            live = plane.get(obj | {"metadata": {"namespace": "default"} | obj["metadata"]})
        except ApiRefusal:
            live = None
        if live:
            accepted.append(obj | {"metadata": obj["metadata"] | {"namespace": live["metadata"].get("namespace")}})
    print(f"{path.parent.name}: the server accepts {len(accepted)} of {len(objects)} objects. {done.stderr[:300]}")
    return accepted
