"""For every way in and every edit, `plan` must say exactly what the sync then does."""

import json
from itertools import product

from gen import yaml
from tests.oracle import check_prediction
from tests.support import codes, container_of, content, deployment

ROUTES = ("client-side", "create", "patch", "server-side", "helm-3", "helm-4")
ENV = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]


def change_selector(obj):
    obj["spec"]["selector"]["matchLabels"]["tier"] = obj["spec"]["template"]["metadata"]["labels"]["tier"] = "web"


EDITS = {
    "nothing": lambda obj: None,
    "drop-env": lambda obj: container_of(obj)["env"].pop(),
    "drop-limits": lambda obj: container_of(obj).pop("resources"),
    "drop-replicas": lambda obj: obj["spec"].pop("replicas"),
    "image": lambda obj: container_of(obj).update(image="example.com/app:latest"),
    "selector": change_selector,
    "remove": None,
}
CELLS = {f"{route}-{edit}-{sync}": (route, edit, sync) for route, edit, sync in product(ROUTES, EDITS, (1, 2))}


def test_plan_matches_what_the_sync_does(cluster, namespace, synced, tmp_path):
    for route in ROUTES:
        install(cluster, namespace, route, [name for name, cell in CELLS.items() if cell[0] == route], tmp_path)
    # One refused object fails its whole app, so those have apps of their own.
    groups = [{"name": f"*-selector-{sync}", "app": f"{namespace}-{sync}"} for sync in (1, 2)]
    synced.configure(applier={"prune": True}, adopt={"groups": groups})
    synced.run("adopt", "prod", "-n", namespace)
    cluster.settle()

    outcomes = {}
    for sync in (1, 2):  # the edit comes before the takeover, or after it
        make_edits(synced, sync)
        plan, notes = synced.plan(status=1)["changes"], synced.notes(namespace)
        before, history = live(cluster, namespace), replica_sets(cluster, namespace)
        failures = synced.sync(may_fail=True)
        after, restarted = live(cluster, namespace), replica_sets(cluster, namespace) - history
        assert set(failures) == {f"prod-{namespace}-{number}" for number in range(1, sync + 1)}
        assert [message for message in failures.values() if "immutable" not in message] == []
        for name in before:
            predicted = plan.get(f"Deployment/{name}", {"action": None, "fields": [], "risks": []})
            assert (predicted["action"] == "delete") == (name not in after), name
            if name in after:
                will_fail = "immutable" in codes(predicted)
                assert will_fail == (CELLS[name][1] == "selector" and CELLS[name][2] <= sync), name
                fields = [] if will_fail else predicted["fields"]
                check_prediction(fields, content(before[name]), content(after[name]), name)
                assert will_fail or ("restart" in codes(predicted)) == any(owner == name for owner, _ in restarted), (
                    name
                )
            if CELLS[name][2] == sync:
                outcomes[name] = predicted["action"] or notes.get(f"Deployment/{name}", {}).get("code")

    removes = ("client-side", "create", "patch", "server-side") if synced.uses_flux else ("client-side",)
    for route, edit, sync in product(ROUTES, ("drop-env", "drop-limits", "drop-replicas"), (1, 2)):
        assert outcomes[f"{route}-{edit}-{sync}"] == ("update" if route in removes else "lingering"), (
            route,
            edit,
            sync,
        )
    assert {outcomes[f"{route}-remove-2"] for route in ROUTES} == {"delete"}
    assert {outcomes[f"{route}-nothing-1"] for route in ROUTES} == {None}


def install(cluster, namespace, route, names, directory):
    tuned = {"env": ENV, "resources": {"limits": {"cpu": "1000m"}}}
    objects = [deployment(name, namespace, container=tuned, replicas=2) for name in names]
    text = "---\n".join(map(yaml.dump, objects))
    if route == "patch":
        for obj in objects:
            cluster.create(deployment(obj["metadata"]["name"], namespace))
            path = f"{cluster.path_of(obj)}?fieldManager=kubectl-patch"
            cluster.request("PATCH", path, obj, "application/strategic-merge-patch+json")
    elif route.startswith("helm"):
        (directory / route / "templates").mkdir(parents=True)
        (directory / route / "Chart.yaml").write_text("{apiVersion: v2, name: cells, version: 1.0.0}")
        (directory / route / "templates/all.yaml").write_text(text)
        flag = f"--server-side={json.dumps(route == 'helm-4')}"
        cluster.run("helm", "install", route, directory / route, "-n", namespace, flag)
    else:
        verb = {"client-side": ["apply"], "create": ["create"], "server-side": ["apply", "--server-side"]}[route]
        cluster.kubectl(*verb, "-f", "-", stdin=text)


def make_edits(project, sync):
    for path, obj in project.documents("overlays/prod/adopted").items():
        _, edit, when = CELLS.get(obj["metadata"]["name"], (None, None, None))
        if when == sync and EDITS[edit]:
            EDITS[edit](obj)
            project.write(path, obj)
        elif when == sync:
            (project.root / path).unlink()
    project.run("render")


def live(cluster, namespace):
    items = cluster.request("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments")["items"]
    return {obj["metadata"]["name"]: obj for obj in items if "deletionTimestamp" not in obj["metadata"]}


def replica_sets(cluster, namespace):
    cluster.settle()
    items = cluster.request("GET", f"/apis/apps/v1/namespaces/{namespace}/replicasets")["items"]
    return {(obj["metadata"]["ownerReferences"][0]["name"], obj["metadata"]["uid"]) for obj in items}
