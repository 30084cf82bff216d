"""Annotations that make an applier do more than apply: `adopt`, `plan` and `diff` must say what it then does."""

import json

import pytest

from lab.processes import wait_for
from tests.support import codes, config_map, container_of, deployment, key_of, thing

OPTIONS = "argocd.argoproj.io/sync-options"
HOOK = "argocd.argoproj.io/hook"
FORCE = "kustomize.toolkit.fluxcd.io/force"
# Each object's annotations in git, what Argo CD does to the live object, and the risks that say so.
ARGO_CASES = {
    "forced-replace": ({OPTIONS: "Delete=false, Force=true,Replace=true"}, "recreated", {"recreated"}),
    "replace": ({OPTIONS: "Replace=true"}, "replaced", {"field-removed"}),
    "force": ({OPTIONS: "Force=true"}, "failed", {"invalid"}),
    "client-side-force": ({OPTIONS: "Force=true,ServerSideApply=false"}, "recreated", {"recreated"}),
    "hook": ({HOOK: "Sync"}, "recreated", {"recreated"}),
    "deleted-hook": ({HOOK: "PreSync", f"{HOOK}-delete-policy": "HookSucceeded"}, "deleted", {"data-loss"}),
    "kept-hook": ({HOOK: "Sync", f"{HOOK}-delete-policy": "HookFailed"}, "applied", set()),
    "helm-hook": ({"helm.sh/hook": "post-upgrade"}, "recreated", {"recreated"}),
    "helm-test": ({"helm.sh/hook": "test"}, "untouched", None),
    "skip": ({HOOK: "Skip"}, "untouched", None),
    "plain": ({OPTIONS: "Replace=false,Force=false"}, "applied", set()),
}


def claim(name, namespace, annotations, **spec):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, **spec}
    return thing("v1", "PersistentVolumeClaim", name, namespace, {"annotations": annotations}, spec=spec)


def diff_of(project):
    found = json.loads(project.run("diff", "--format=json").stdout)
    return found | {"changes": {key_of(each): each for each in found["changes"] if each["action"] != "adopt"}}


def what_happened(before, after, has_failed):
    if has_failed:
        return "failed"
    if after is None:
        return "deleted"
    if after["metadata"]["uid"] != before["metadata"]["uid"]:
        return "recreated"
    return {"11": "untouched", "21": "applied", "2": "replaced"}["".join(after["data"].values())]


@pytest.mark.xdist_group("argocd")
def test_plan_says_what_argo_cd_does_with_each_instruction(cluster, namespace, under_argocd):
    project, live = under_argocd, {}
    for name, (annotations, _, _) in ARGO_CASES.items():
        extra = {"immutable": True} if name == "client-side-force" else {}
        live[name] = cluster.create(config_map(name, namespace, a="1", b="1") | extra, "helm")
        app = f"{namespace}-{'failing' if name == 'force' else 'passing'}"
        wanted = config_map(name, namespace, {"annotations": annotations}, a="2")
        project.write(f"overlays/prod/adopted/{app}/{name}.yaml", wanted)
    # The live object's options count too.
    live["was-forced"] = cluster.create(
        config_map("was-forced", namespace, {"annotations": ARGO_CASES["forced-replace"][0]})
    )
    project.write(f"overlays/prod/adopted/{namespace}-passing/was.yaml", config_map("was-forced", namespace))
    cases = ARGO_CASES | {"was-forced": ({}, "recreated", {"recreated"})}
    project.run("render")
    plans = [project.plan(*flags, status=1) for flags in ([], ["--ask-server"])]
    failures = project.sync(may_fail=True)

    assert set(failures) == {f"prod-{namespace}-failing"}
    for name, (_, expected, risks) in cases.items():
        assert what_happened(live[name], cluster.get(live[name]), name == "force") == expected, name
        for plan in plans:
            change = plan["changes"].get(f"ConfigMap/{name}")
            skipped = [note for note in plan["notes"] if (note["name"], note["code"]) == (name, "not-synced")]
            assert bool(skipped) == (risks is None), name
            assert (change and codes(change)) == risks, name
            assert (change is not None and change["action"] == "delete") == (expected == "deleted"), name


@pytest.mark.xdist_group("argocd")
def test_an_object_that_the_first_sync_would_harm_is_not_adopted(cluster, namespace, under_argocd):
    recreate = {OPTIONS: "Force=true,Replace=true"}
    harmed = [
        deployment(namespace=namespace, metadata={"annotations": recreate}),
        claim("forced", namespace, recreate),
        claim("hook", namespace, {HOOK: "Sync"}),
        config_map("hook", namespace, {"annotations": {HOOK: "Sync", f"{HOOK}-delete-policy": "HookSucceeded"}}),
        config_map("failing", namespace, {"annotations": {OPTIONS: "Force=true"}}),
    ]
    harmless = deployment("replaced", namespace, {"annotations": {OPTIONS: "Replace=true"}})
    before = [cluster.create(obj) for obj in (*harmed, harmless)]
    cluster.settle()
    report = under_argocd.run("adopt", "prod", "-n", namespace).stdout
    assert set(under_argocd.adopted()) == {f"Namespace/{namespace}", "Deployment/replaced"}
    assert f"PersistentVolumeClaim {namespace}/hook: {HOOK}: Sync" in report
    assert f"Deployment {namespace}/web: {OPTIONS}: Force=true,Replace=true" in report
    assert "no restarts, no removals" in report
    under_argocd.sync()
    assert [cluster.get(obj)["metadata"]["uid"] for obj in before] == [obj["metadata"]["uid"] for obj in before]
    under_argocd.plan("--fail-on=difference,lingering,risk", status=0)

    under_argocd.configure(adopt={"include": [{"name": "forced"}]})
    assert "1 data-loss" in under_argocd.run("adopt", "prod", "-n", namespace).stdout


@pytest.mark.xdist_group("argocd")
def test_a_job_cannot_be_replaced(cluster, namespace, under_argocd):
    def job(name, **metadata):
        pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1"}]}
        return thing("batch/v1", "Job", name, namespace, metadata, spec={"template": {"spec": pod}})

    project, replaced = under_argocd, {OPTIONS: "Replace=true"}
    cluster.create(job("plain"))
    cluster.create(job("marked", annotations=replaced))
    project.run("adopt", "prod", "-n", namespace)
    assert set(project.adopted()) == {f"Namespace/{namespace}", "Job/plain"}
    project.sync()
    project.edit("Job/plain", lambda obj: obj["metadata"].update(annotations=replaced))
    for review in (diff_of(project), project.plan(), project.plan("--ask-server")):
        assert codes(review["changes"]["Job/plain"]) == {"invalid"}
    assert "selector" in str(project.sync(may_fail=True))


@pytest.mark.xdist_group("argocd")
def test_an_instruction_counts_only_when_its_app_syncs(cluster, namespace, under_argocd):
    project, recreate = under_argocd, {"annotations": {OPTIONS: "Force=true,Replace=true"}}
    gone_afterwards = {"annotations": {HOOK: "PostSync", f"{HOOK}-delete-policy": "HookSucceeded"}}
    for obj in (deployment("web", namespace, recreate), config_map("hook", namespace, gone_afterwards)):
        project.write(f"overlays/prod/adopted/{namespace}/{obj['kind']}.yaml", obj)
    project.write(f"overlays/prod/adopted/{namespace}/plain.yaml", config_map("plain", namespace))
    project.run("render")
    project.sync()
    project.plan("--fail-on=difference,lingering", status=0)

    before = cluster.get(deployment(namespace=namespace))
    project.edit("ConfigMap/plain", lambda obj: obj["data"].update(mode="slow"))
    for review in (project.plan(), diff_of(project)):
        assert codes(review["changes"]["Deployment/web"]) == {"recreated", "restart"}
    project.sync()
    assert cluster.get(before)["metadata"]["uid"] != before["metadata"]["uid"]


@pytest.mark.xdist_group("argocd")
def test_a_hook_that_has_left_git_is_not_pruned(cluster, namespace, under_argocd):
    objects = {name: config_map(name, namespace) for name in ("plain", "stays")}
    objects["hook"] = config_map("hook", namespace, {"annotations": {HOOK: "Sync"}})
    for name, obj in objects.items():
        under_argocd.write(f"overlays/prod/adopted/{namespace}/{name}.yaml", obj)
    under_argocd.configure(applier={"prune": True})
    under_argocd.run("render")
    under_argocd.sync()
    under_argocd.remove("ConfigMap/plain")
    under_argocd.remove("ConfigMap/hook")
    assert set(under_argocd.plan()["changes"]) == {"ConfigMap/plain"}
    assert under_argocd.notes(namespace)["ConfigMap/hook"]["code"] == "left-behind"
    under_argocd.sync()
    assert [name for name, obj in objects.items() if cluster.get(obj)] == ["stays", "hook"]


@pytest.mark.parametrize(
    ("old", "new", "risks", "notes"),
    [
        ({}, {}, set(), ["lingering"]),
        ({}, {OPTIONS: "Replace=true"}, {"field-removed"}, []),
        ({OPTIONS: "Replace=true"}, {OPTIONS: "Replace=true"}, {"field-removed"}, []),
        ({OPTIONS: "Force=true,Replace=true"}, {}, {"field-removed", "recreated"}, []),
        ({}, {HOOK: "Skip"}, set(), ["lingering", "not-synced"]),
    ],
)
def test_diff_knows_what_becomes_of_a_field_that_helm_holds(new_project, old, new, risks, notes):
    project = new_project(applier="argocd")
    helm = {"manager": "helm", "operation": "Update", "fieldsV1": {"f:data": {".": {}, "f:a": {}, "f:b": {}}}}
    project.adopt_dump(config_map(metadata={"managedFields": [helm]}, a="1", b="1"))
    project.edit("ConfigMap/settings", lambda obj: obj["metadata"].update(annotations=old))
    project.run("commit")
    project.edit("ConfigMap/settings", lambda obj: obj.update(config_map(metadata={"annotations": new}, a="1")))
    found = diff_of(project)
    assert codes(found["changes"]["ConfigMap/settings"]) == risks
    assert [note["code"] for note in found["notes"]] == notes


@pytest.mark.parametrize("is_forced", [True, False])
def test_a_claim_that_flux_may_force_loses_its_data(cluster, namespace, project, is_forced):
    annotations = {FORCE: "Enabled"} if is_forced else {"a": "b"}
    before = cluster.create(claim("db", namespace, annotations, storageClassName="slow"))
    assert "no restarts, no removals" in project.run("adopt", "prod", "-n", namespace).stdout
    project.sync()
    project.edit("PersistentVolumeClaim/db", lambda obj: obj["spec"].update(storageClassName="fast"))
    for review in (project.plan(), project.plan("--ask-server"), diff_of(project)):
        expected = {"data-loss", "recreated"} if is_forced else {"immutable"}
        assert codes(review["changes"]["PersistentVolumeClaim/db"]) == expected
    assert bool(project.sync(may_fail=True)) != is_forced
    after = wait_for(lambda: cluster.get(before), "the claim")
    assert (after["metadata"]["uid"] != before["metadata"]["uid"]) == is_forced


def test_flux_deletes_a_forced_object_whose_manifest_is_invalid(cluster, namespace, project):
    before = cluster.create(deployment(namespace=namespace, metadata={"labels": {FORCE: "enabled"}}))
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    project.edit("Deployment/web", lambda obj: obj["spec"]["template"]["metadata"].update(labels={"app": "other"}))
    assert {"invalid", "data-loss"} <= codes(project.plan()["changes"]["Deployment/web"])
    project.sync(may_fail=True)
    assert cluster.get(before) is None


def test_a_forced_job_runs_again_and_that_is_no_risk(offline):
    def job(image):
        pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": image}]}
        return thing(
            "batch/v1", "Job", "a", metadata={"annotations": {FORCE: "enabled"}}, spec={"template": {"spec": pod}}
        )

    offline.write("overlays/prod/adopted/shop/job.yaml", job("app:1"))
    offline.run("render")
    offline.run("commit")
    offline.write("overlays/prod/adopted/shop/job.yaml", job("app:2"))
    offline.run("render")
    found = diff_of(offline)
    assert codes(found["changes"]["Job/a"]) == set()
    assert [note["code"] for note in found["notes"]] == ["runs-again"]


def test_a_hook_that_deletes_itself_is_no_loss_but_no_workload_can_use_it(new_project):
    project = new_project(applier="argocd")
    hook = config_map("hook", metadata={"annotations": {HOOK: "PreSync", f"{HOOK}-delete-policy": "HookSucceeded"}})
    project.adopt_dump(thing("v1", "Namespace", "shop", None), deployment())
    project.write("overlays/prod/adopted/shop/hook.yaml", hook)
    project.run("render")
    project.run("commit")
    dump = project.dump(thing("v1", "Namespace", "shop", None), deployment())
    project.edit("Deployment/web", lambda obj: container_of(obj).update(envFrom=[{"configMapRef": {"name": "hook"}}]))
    for review in (diff_of(project), project.plan("--from", dump, "--complete")):
        risks = {key: codes(change) for key, change in review["changes"].items() if change["risks"]}
        assert risks == {"Deployment/web": {"dangling", "restart"}}


def test_one_appliers_instructions_mean_nothing_to_the_other(offline):
    assert "no field differs" in offline.adopt_dump(claim("db", "shop", {HOOK: "Sync"})).stdout
    assert "PersistentVolumeClaim/db" in offline.adopted()
