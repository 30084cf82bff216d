"""Apps that an Application or a Kustomization of the user's own applies."""

import pytest

from lab.processes import wait_for
from tests.apps.own_applications import create_default_project, point_at_output, users_application
from tests.apps.steps import deletions, follow, move_file
from tests.support import codes, config_map, container_of, deployment, revisions, thing

OUTPUT = "manifests/prod/apps/blog"
URL = "https://git.example.com/platform.git"
PROTECTED = {"argocd.argoproj.io/sync-options": "Prune=false"}


@pytest.mark.xdist_group("argocd")
def test_plan_predicts_from_the_users_own_application(cluster, namespace, under_argocd):
    project, argocd, other = under_argocd, under_argocd.applier, f"{namespace}-other"
    name = f"{namespace}-own"  # its tracking ids outlast the test, on a control plane that others use
    cluster.create(thing("v1", "Namespace", other, None))
    web = deployment(namespace=namespace, replicas=2, container={"env": [{"name": "A", "value": "1"}]})
    secret = thing("v1", "Secret", "key", namespace, stringData={"a": "b"})
    for obj in (web, secret, config_map("far", other)):
        project.write(f"{name}/{obj['metadata']['name']}.yaml", obj)
    project.commit_all()
    create_default_project(cluster)
    ignored = [{"group": "apps", "kind": "Deployment", "managedFieldsManagers": ["scaler"]}]
    settings = {"syncPolicy": {"automated": {"prune": True}}, "ignoreDifferences": ignored}
    cluster.create(users_application(name, project, namespace, **settings))
    assert not argocd.settle(project.root, name)
    uid, history = cluster.get(web)["metadata"]["uid"], revisions(cluster, namespace)

    project.configure(apps={namespace: {"application": name}})
    assert "does not point at" in project.run("adopt", "prod", "-n", namespace).stdout
    assert set(project.output()) == {f"Namespace/{namespace}", "Deployment/web", "ConfigMap/far"}
    assert set(project.objects("manifests/prod/sync")) == {"Application/gitops-gen-prod", "AppProject/gitops-gen-prod"}
    planned = project.plan(status=1)["changes"]
    assert {key: (each["action"], codes(each)) for key, each in planned.items()} == {
        "Secret/key": ("delete", {"data-loss"})
    }

    def sync():
        project.run("commit")
        assert argocd.settle(project.root, name) == {}

    project.run("commit")
    point_at_output(cluster, name, namespace)
    wait_for(lambda: argocd.settle(project.root, name) == {} and not cluster.get(secret), "the pruning")
    assert (cluster.get(web)["metadata"]["uid"], revisions(cluster, namespace)) == (uid, history)
    text = project.run("plan", "prod").stdout
    assert "does not point" not in text and "bootstrap" not in text

    # An ignored field starts no sync. Any other change does, and that writes the field too.
    path = f"{cluster.path_of(web)}?fieldManager=scaler"
    cluster.request("PATCH", path, {"spec": {"replicas": 5}}, "application/merge-patch+json")
    project.plan(status=0)
    # Client-side apply removes what git drops, although another manager holds it too.
    cluster.apply({**web, "spec": {"template": web["spec"]["template"]}}, "helm")
    project.edit("Deployment/web", lambda obj: container_of(obj).pop("env"))
    project.edit("ConfigMap/far", lambda obj: obj["metadata"].update(annotations=PROTECTED))
    fields = project.plan(status=1)["changes"]["Deployment/web"]["fields"]
    assert {field["path"] for field in fields} == {
        "spec.replicas",
        "spec.template.spec.containers[name=app].env[name=A]",
    }
    sync()
    assert (cluster.get(web)["spec"]["replicas"], container_of(cluster.get(web)).get("env")) == (2, None)

    # So does an object that leaves git, even if it is protected and stays.
    cluster.request("PATCH", path, {"spec": {"replicas": 5}}, "application/merge-patch+json")
    project.remove("ConfigMap/far")
    planned = project.plan()["changes"]
    project.run("commit")
    argocd.settle(project.root, name)
    wait_for(lambda: cluster.get(web)["spec"]["replicas"] == 2, "the sync")
    assert cluster.get(config_map("far", other))
    assert {key: [field["path"] for field in each["fields"]] for key, each in planned.items()} == {
        "Deployment/web": ["spec.replicas"]
    }


def test_an_object_moves_out_of_the_users_own_kustomization_while_that_prunes(cluster, namespace, under_flux):
    project, flux = under_flux, under_flux.applier
    for name in ("stays", "moves", "lost"):
        project.write(f"blog/{name}.yaml", config_map(name, namespace))
    project.write("blog/kustomization.yaml", {"resources": ["stays.yaml", "moves.yaml", "lost.yaml"]})
    spec = {"interval": "1m", "prune": True, "path": "./blog", "sourceRef": {"kind": "GitRepository", "name": "mine"}}
    cluster.create(thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "blog", flux.namespace, spec=spec))
    project.run("render")
    project.git("add", "blog")
    project.sync()

    project.configure(apps={namespace: {"application": "blog"}}, adopt={"exclude": [{"name": "lost"}]})
    project.run("adopt", "prod", "-n", namespace)
    assert deletions(project.plan(status=1)["changes"]) == {"ConfigMap/lost"}
    patch = f'{{"spec": {{"path": "./manifests/prod/apps/{namespace}"}}}}'
    cluster.kubectl("patch", "kustomization/blog", "-n", flux.namespace, "--type=merge", "-p", patch)
    project.sync()
    assert cluster.get(config_map("lost", namespace)) is None
    uid = cluster.get(config_map("moves", namespace))["metadata"]["uid"]

    move_file(project, "ConfigMap/moves", f"{namespace}-2")
    assert follow(project)[0] == [1, 2]
    live = cluster.get(config_map("moves", namespace))["metadata"]
    assert (live["uid"], live["labels"]["kustomize.toolkit.fluxcd.io/name"]) == (uid, f"prod-{namespace}-2")

    # Its app is renamed, which changes the directory that it must point at.
    new, uid = f"{namespace}-new", cluster.get(config_map("stays", namespace))["metadata"]["uid"]
    project.configure(apps={new: {"application": "blog", "renamedFrom": namespace}})
    assert "does not point" not in project.run("plan", "prod").stdout
    project.run("render")
    project.sync()
    assert f"set its spec.path to ./manifests/prod/apps/{new}," in project.run("observe", "prod").stdout
    project.sync()
    cluster.kubectl(
        "patch", "kustomization/blog", "-n", flux.namespace, "--type=merge", "-p", patch.replace(namespace, new)
    )
    project.sync()
    assert "is done" in project.run("observe", "prod").stdout
    assert cluster.get(config_map("stays", namespace))["metadata"]["uid"] == uid


# What follows reads dumps.


def tracked(obj, application="blog"):
    group = obj["apiVersion"].rpartition("/")[0]
    tracking_id = f"{application}:{group}/{obj['kind']}:shop/{obj['metadata']['name']}"
    return obj | {"metadata": obj["metadata"] | {"annotations": {"argocd.argoproj.io/tracking-id": tracking_id}}}


def application(**spec):
    usual = {"source": {"repoURL": URL, "path": OUTPUT}, "syncPolicy": {"automated": {"prune": True}}}
    return thing("argoproj.io/v1alpha1", "Application", "blog", "argocd", spec=usual | spec)


@pytest.fixture
def blog(new_project):
    project = new_project(applier="argocd")
    project.configure(apps={"blog": {"application": "blog"}})
    project.write("overlays/prod/adopted/blog/settings.yaml", config_map())
    return project


def plan_text(project, *objects, status=None):
    return project.run("plan", "prod", "--from", project.dump(*objects), "--complete", status=status).stdout


@pytest.mark.parametrize(
    ("spec", "is_pruned", "words"),
    [
        ({}, True, "1 to delete"),
        ({"source": {"repoURL": "git@git.example.com:platform", "path": f"./{OUTPUT}/"}}, True, "1 to delete"),
        ({"source": {"repoURL": "https://git.example.com/other.git", "path": OUTPUT}}, True, "does not point"),
        ({"source": {"repoURL": URL, "path": OUTPUT, "targetRevision": "v1"}}, True, "follows v1"),
        ({"source": {"repoURL": URL, "path": OUTPUT, "kustomize": {"namePrefix": "a"}}}, True, "source.kustomize"),
        ({"sources": [{"repoURL": URL, "path": OUTPUT}, {"repoURL": URL, "path": "more"}]}, False, "No difference"),
        ({"syncPolicy": {"automated": {}}}, False, "pruning is off"),
        ({"syncPolicy": {"automated": {"prune": True, "enabled": False}}}, False, "syncs only by hand"),
        ({"syncPolicy": {"automated": {"prune": True}, "syncOptions": ["Prune=false"]}}, False, "sync options keep"),
    ],
)
def test_what_an_application_prunes_follows_from_its_settings(blog, spec, is_pruned, words):
    text = plan_text(blog, application(**spec), tracked(config_map()), tracked(config_map("old")), status=is_pruned)
    assert words in text
    assert ("does not point" in text) == (words == "does not point")


def test_an_application_that_is_not_there_is_taken_to_prune(blog):
    text = plan_text(blog, tracked(config_map()), tracked(config_map("old")), status=1)
    assert "1 to delete" in text and "Application.argoproj.io argocd/blog: it is not in this cluster" in text


def test_a_plan_is_incomplete_without_the_application(blog):
    result = blog.run("plan", "prod", "--from", blog.dump(tracked(config_map())), status=2)
    assert "could not be read: Application" in result.stderr


def test_another_applications_object_is_still_owned_elsewhere(blog):
    theirs = application() | {"metadata": {"name": "theirs", "namespace": "argocd"}}
    text = plan_text(blog, application(), theirs, tracked(config_map(), "theirs"), status=1)
    assert "Application/theirs applies it too" in text


def test_a_manifest_that_is_too_big_for_client_side_apply_is_flagged(blog):
    blog.write("overlays/prod/adopted/blog/settings.yaml", config_map(text="a b " * 70_000))
    assert "too big" in plan_text(blog, application())
    assert "too big" not in plan_text(blog, application(syncPolicy={"syncOptions": ["ServerSideApply=true"]}))


IGNORED_LEFTOVER = PROTECTED | {"argocd.argoproj.io/compare-options": "IgnoreExtraneous"}


@pytest.mark.parametrize(
    ("marks", "prunes", "syncs"), [(PROTECTED, True, True), (PROTECTED, False, False), (IGNORED_LEFTOVER, True, False)]
)
def test_an_ignored_field_is_overwritten_only_if_a_leftover_starts_a_sync(blog, marks, prunes, syncs):
    hook = {"annotations": {"argocd.argoproj.io/hook": "PreSync"}}  # which is not live, and starts no sync
    blog.write("overlays/prod/adopted/blog/hook.yaml", config_map("hook", metadata=hook))
    blog.run("render")
    live, leftover = (
        tracked(blog.output()["ConfigMap/settings"] | {"data": {"mode": "slow"}}),
        tracked(config_map("old")),
    )
    leftover["metadata"]["annotations"] |= marks
    rules = [{"kind": "ConfigMap", "jsonPointers": ["/data/mode"]}]
    own = application(ignoreDifferences=rules, syncPolicy={"automated": {"prune": prunes}})
    assert ("slow -> fast" in plan_text(blog, own, live, leftover, status=int(syncs))) == syncs


def test_plan_warns_where_a_sync_would_undo_an_autoscalers_work(blog):
    target = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 9}
    scaler = thing("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=target)
    for obj in (deployment(replicas=2), scaler):
        blog.write(f"overlays/prod/adopted/blog/{obj['kind']}.yaml", obj)
    rules = [{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]
    respect = {"syncOptions": ["RespectIgnoreDifferences=true"]}
    assert "resets the replicas" in plan_text(blog, application(ignoreDifferences=rules))
    assert "resets the replicas" not in plan_text(blog, application(ignoreDifferences=rules, syncPolicy=respect))
