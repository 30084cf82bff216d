"""The script of `helm retire`, run by a real shell against a real server."""

import os
import shutil
import subprocess

import pytest

from tests.helm.releases import WEB, helm, live, retire, settings
from tests.support import container_of, content, revisions


def managers(plane, namespace, kind="deployment", name="web"):
    return {entry["manager"] for entry in live(plane, namespace, kind, name)["metadata"]["managedFields"]}


def releases(plane, namespace):
    return helm(plane, "list", "-n", namespace, "--short").split()


def run(script, plane, **env):
    return subprocess.run(["sh"], input=script, env=plane.env | env, capture_output=True, text=True, process_group=0)


@pytest.fixture
def adopted(project, cluster, namespace, repository):
    """A release of two revisions, adopted as plain files."""
    archive = repository.publish(web=WEB, settings=settings())
    for verb in ("install", "upgrade"):
        helm(cluster, verb, "web", archive, "-n", namespace)
    project.run("adopt", "prod", "-n", namespace)
    return archive


@pytest.mark.parametrize("major", [3, 4])
def test_a_variable_that_an_upgrade_has_dropped_goes_once_helm_is_retired(
    synced, cluster, namespace, repository, major
):
    helm(
        cluster,
        "install",
        "web",
        repository.publish(web=WEB),
        "-n",
        namespace,
        values={"replicas": 3, "env": {"A": "b"}},
        major=major,
    )
    cluster.kubectl("autoscale", "deployment", "web", "-n", namespace, "--min=3", "--max=9")
    repository.publish("2.0.0", web=WEB.replace("- {name: MODE, value: fast}", ""))
    synced.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    synced.sync()
    assert "the chart drops will linger" in synced.run("helm", "upgrade", "prod", "web").stdout
    synced.sync()
    assert len(container_of(live(cluster, namespace, "deployment", "web"))["env"]) == 2
    assert synced.notes(namespace)["Deployment/web"]["code"] == "lingering"

    retire(synced, cluster, "web")
    synced.configure(labels={"team": "shop"})  # since Argo CD syncs only for a commit
    synced.run("render")
    synced.sync()
    web = live(cluster, namespace, "deployment", "web")
    assert (container_of(web)["env"], web["spec"]["replicas"]) == ([{"name": "A", "value": "b"}], 3)
    assert synced.plan("--fail-on=difference,lingering", status=0)["changes"] == {}


def test_it_refuses_until_the_applier_has_synced(adopted, project):
    assert "cannot be retired yet: Flux has not applied" in project.refuses("helm", "retire", "prod")
    assert "has no app typo" in project.refuses("helm", "retire", "prod", "typo")


def test_it_changes_nothing_that_runs_and_keeps_records_that_helm_can_use_again(
    adopted, project, cluster, namespace, tmp_path
):
    project.sync()
    before = revisions(cluster, namespace), content(live(cluster, namespace, "deployment", "web"))
    script = project.run("helm", "retire", "prod").stdout
    assert "is in a git repository" in run(script, cluster, HELM_BACKUP=str(project.root / "saved")).stderr
    assert releases(cluster, namespace) == ["web"]
    for _ in range(2):
        assert run(script, cluster, HOME=str(tmp_path)).returncode == 0
    assert (revisions(cluster, namespace), content(live(cluster, namespace, "deployment", "web"))) == before
    assert releases(cluster, namespace) == []
    assert "helm" not in managers(cluster, namespace) | managers(cluster, namespace, "configmap", "settings")
    assert "Helm holds nothing" in retire(project, cluster)
    project.plan("--fail-on=difference,lingering", status=0)

    saved = tmp_path / "helm-releases/prod" / namespace
    assert [path.stat().st_mode & 0o777 for path in saved.iterdir()] == [0o600, 0o600]
    cluster.kubectl("create", "-f", saved)
    assert releases(cluster, namespace) == ["web"]


@pytest.mark.parametrize("as_chart", [False, True])
def test_the_label_that_helm_leaves_behind_is_no_hotfix(project, cluster, namespace, repository, as_chart):
    helm(cluster, "install", "web", repository.publish(web=WEB, settings=settings()), "-n", namespace)
    project.run("adopt", "prod", "-n", namespace, *(["--charts", "--helm-repo", repository.url] if as_chart else []))
    project.sync()
    retire(project, cluster)
    assert "Helm" in live(cluster, namespace, "configmap", "settings")["metadata"]["labels"].values()
    before = project.files("manifests")
    assert "Taken from the cluster" not in project.run("adopt", "prod", "--refresh").stdout
    assert project.files("manifests") == before


def test_it_can_be_cut_off_after_any_write(adopted, project, cluster, namespace, tmp_path):
    project.sync()
    wrapper = tmp_path / "kubectl"
    # Each run is killed after its first write that changes something.
    wrapper.write_text(
        f'#!/bin/sh\nsaid=$({shutil.which("kubectl")} "$@") || exit\nprintf "%s\\n" "$said"\n'
        "case $1:$said in patch:*/* | delete:*deleted* | annotate:*/*) kill -KILL 0 ;; esac\n"
    )
    wrapper.chmod(0o755)
    cuts = 0
    while run(
        project.run("helm", "retire", "prod").stdout,
        cluster,
        HOME=str(tmp_path),
        PATH=f"{tmp_path}:{os.environ['PATH']}",
    ).returncode:
        cuts += 1
        assert cuts < 10
    assert cuts == 6  # two objects to hand over, two records, and two objects to rid of their marks
    assert releases(cluster, namespace) == []
    assert "helm" not in managers(cluster, namespace)
    assert len(list(tmp_path.glob("helm-releases/prod/*/*.yaml"))) == 2


def test_it_stops_at_another_cluster_or_a_newer_revision(adopted, project, cluster, spare_cluster, namespace):
    project.sync()
    script = project.run("helm", "retire", "prod").stdout
    assert "another cluster" in run(script, spare_cluster).stderr
    helm(cluster, "upgrade", "web", adopted, "-n", namespace)
    assert "Helm has changed web since" in run(script, cluster).stderr
    assert "helm" in managers(cluster, namespace)
