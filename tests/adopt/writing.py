"""Writes to a real server under the name of some program's field manager."""

from urllib.parse import quote


def patch_as(cluster, manager, obj, patch, form="strategic-merge"):
    path = f"{cluster.path_of(obj)}?fieldManager={quote(manager, safe='')}"
    return cluster.request("PATCH", path, patch, f"application/{form}-patch+json")


def in_pod(**spec):
    return {"spec": {"template": {"spec": spec}}}


def in_container(**fields):
    return in_pod(containers=[{"name": "app", **fields}])
