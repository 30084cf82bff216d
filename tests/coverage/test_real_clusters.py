"""`coverage` on a real API server, and under a real Argo CD."""

import json

import pytest

from lab.processes import wait_for
from tests.apps.own_applications import create_default_project, point_at_output, users_application
from tests.coverage.clusters import TRACKING_ID, statuses, taken_by
from tests.helm.releases import helm, settings, write_chart
from tests.support import Project, config_map, custom_kind, deployment, thing

RBAC = "rbac.authorization.k8s.io"


def report_of(project, *args, status=0):
    return json.loads(project.run("coverage", "--format=json", *args, status=status).stdout)


@pytest.mark.xdist_group("argocd")
def test_two_applications_of_the_users_own_and_some_leftovers(under_argocd, real_argocd, cluster, namespace, tmp_path):
    project = under_argocd
    crd = custom_kind(f"{namespace}.example.com")
    in_git = {
        "front": [deployment("web", namespace), config_map("dropped", namespace)],
        "back": [config_map("database", namespace), crd],
        "retired": [config_map("orphan", namespace)],
    }
    create_default_project(cluster)
    for name, objects in in_git.items():
        for obj in objects:
            project.write(f"{name}/{obj['metadata']['name']}.yaml", obj)
    project.commit_all()
    for name in in_git:
        cluster.create(users_application(name, project, namespace))
    assert not real_argocd.settle(project.root, *in_git)

    cluster.kubectl("delete", "application/retired", "-n", "argocd")
    (project.root / "front/dropped.yaml").unlink()
    project.commit_all()
    copied = {"annotations": {TRACKING_ID: f"back:/ConfigMap:{namespace}/database"}}
    cluster.create(config_map("copy", namespace, copied))
    cluster.create(config_map("by-terraform", namespace), "Terraform")
    cluster.create(config_map("by-an-operator", namespace, copied), "operator")
    helm(cluster, "install", "front", write_chart(tmp_path / "chart", settings=settings("by-helm")), "-n", namespace)
    cluster.kubectl("annotate", "application/front", "-n", "argocd", "argocd.argoproj.io/refresh=hard")
    wait_for(lambda: real_argocd.out_of_sync() == {"front": ["ConfigMap/dropped"]}, "Argo CD to see the commit")

    report = report_of(project, "-n", namespace, "--fail-under=100", status=1)
    assert {each["name"]: (each["status"], each["maker"]) for each in report["objects"]} == {
        namespace: ("new", "kubectl"),
        "copy": ("new", "kubectl"),
        "by-terraform": ("new", "Terraform"),
        "by-helm": ("new", "Helm"),
        "dropped": ("dropped", "Argo CD"),
        "orphan": ("orphaned", "Argo CD"),
    }
    assert (report["managed"], report["unmanaged"], report["share"]) == (2, 6, 25)

    whole = report_of(project)  # which has what other tests have left, too
    assert whole["managed"] == 3
    assert {"namespace": namespace, "managed": 2, "unmanaged": 6, "share": 25, "complete": True} in whole["namespaces"]
    entry_points = {each["name"] for each in whole["entryPoints"]}
    assert entry_points >= {"front", "back", "default", "argocd", "argocd-cm", "applications.argoproj.io"}

    groups = {group["title"]: group for group in report_of(project, "prod", "-n", namespace)["groups"]}
    for title in ("Made with Helm", "Left by Application/retired, which no longer exists"):
        assert set(groups[title]["objects"]) <= taken_by(project, groups[title], "--dry-run")
    assert groups["Made with Helm"]["command"] == f"gitops-gen adopt prod -n {namespace} --charts"

    dropped = {"kind": "ConfigMap", "name": "dropped"}
    project.configure(
        apps={namespace: {"application": "back"}},
        adopt={"include": [dropped]},
    )
    project.run("adopt", "prod", "-n", namespace, "--managed-by=Application/retired")
    assert f"CustomResourceDefinition/{crd['metadata']['name']}" in project.output()
    project.run("commit")
    assert report_of(project, "prod", "-n", namespace)["byStatus"]["waiting"] == 6
    point_at_output(cluster, "back", namespace)
    assert real_argocd.settle(project.root, "back", "front") == {}
    assert "100%" in project.run("coverage", "-n", namespace, "--fail-under=100").stdout
    assert report_of(project, "-n", namespace)["managed"] == 8


def test_losing_a_right_never_improves_the_result(project, cluster, namespace):
    def as_user_who_lists(user, resources):
        rules = [{"apiGroups": [""], "resources": resources, "verbs": ["get", "list"]}]
        groups = {group["name"] for group in cluster.request("GET", "/apis")["groups"]}
        rules.append({"apiGroups": sorted(groups), "resources": ["*"], "verbs": ["list"]})
        cluster.create(thing(f"{RBAC}/v1", "Role", user, namespace, rules=rules), "operator")
        role = {"apiGroup": RBAC, "kind": "Role", "name": user}
        subjects = [{"apiGroup": RBAC, "kind": "User", "name": user}]
        cluster.create(thing(f"{RBAC}/v1", "RoleBinding", user, namespace, roleRef=role, subjects=subjects), "operator")
        path = cluster.write_kubeconfig(f"{namespace}-{user}", {"token": cluster.token, "as": user})
        config = json.loads(path.read_text())
        config["contexts"][0]["context"]["namespace"] = namespace
        path.write_text(json.dumps(config))
        return f"--kubeconfig={path}"

    core = {each["name"] for each in cluster.request("GET", "/api/v1")["resources"]}
    member = as_user_who_lists("member", sorted(core))
    viewer = as_user_who_lists("viewer", sorted(core - {"secrets", "namespaces"}))
    cluster.create(thing("v1", "Secret", "db", namespace, stringData={"password": "hunter2"}))
    cluster.create(deployment(namespace=namespace))

    # `adopt` reads everything in full, and `coverage` mostly metadata.
    seen = report_of(project, "-n", namespace, member, "--fail-under=1", status=1)
    assert (set(statuses(seen)), seen["share"]) == ({f"Namespace/{namespace}", "Secret/db", "Deployment/web"}, 0)
    [group] = seen["groups"]
    assert taken_by(project, group, "--dry-run") == set(group["objects"]) - {f"Secret/{namespace}/db"}

    everywhere = report_of(project, member)
    assert everywhere["share"] is None
    assert everywhere["namespaces"] == seen["namespaces"]

    blind = ("-n", namespace, viewer, "--ignore-kind=deploy", "--fail-under=100")
    result = project.run("coverage", *blind, status=2)
    assert "is unknown" in result.stdout and "Namespace" in result.stdout and "%" not in result.stdout
    assert f"Could not be read (forbidden in {namespace}): Secret." in result.stdout
    project.configure(adopt={"exclude": [{"kind": "Secret"}]})
    assert report_of(project, "prod", *blind, "--ignore-kind=ns")["unread"] == []


@pytest.mark.parametrize(("context", "env"), [("gke_acme_staging-eu", "staging"), ("main", "prod")])
def test_the_first_commands_start_an_environment_for_the_context(cluster, namespace, tmp_path, context, env):
    cluster.create(config_map(namespace=namespace))
    (tmp_path / "platform").mkdir()
    project = Project(tmp_path / "platform", tmp_path / "kubeconfig")
    config = json.loads(cluster.kubeconfig.read_text())
    config["contexts"][0]["name"] = context  # which leaves no current one
    project.kubeconfig.write_text(json.dumps(config))
    report = report_of(project, "--context", context, "-n", namespace)
    project.run(*report["firstCommand"].split()[1:], "--repo-url=https://git.example.com/platform.git")
    project.run(*report["groups"][0]["command"].split()[1:])
    assert "ConfigMap/settings" in project.objects(f"overlays/{env}/adopted")
    project.run("plan", env)
