"""The Namespace of a new ClusterExtension, and the commands that open the page on upgrading."""

import pytest

from lab.flux import Flux
from tests.olm.conftest import blobs
from tests.olm.test_extensions import SUBSCRIBED, extension, observe, wanting
from tests.olm.test_resolving import EXAMPLE
from tests.support import REPOSITORY, Project, config_map, thing
from tests.transcripts import WAIT_FOR_SYNC, opening_of, shell_in_clone


def namespace_called(name):
    return thing("v1", "Namespace", name, None)


def namespaces_in(project):
    return [key.partition("/")[2] for key in project.output() if key.startswith("Namespace/")]


@pytest.mark.parametrize(
    "live",
    [[namespace_called("cache")], [extension("1.0.0")], SUBSCRIBED],
    ids=["made by somebody else", "of an installed extension", "of a Subscription"],
)
def test_a_namespace_that_is_there_already_is_never_rendered(offline, live):
    assert "Namespace" not in observe(wanting(offline), *live).stderr
    assert namespaces_in(offline) == []
    observe(offline, *live, *([] if live[0]["kind"] == "ClusterExtension" else offline.output().values()))
    assert namespaces_in(offline) == []


def test_a_namespace_that_another_source_has_is_left_to_it(offline):
    offline.write("overlays/prod/adopted/base/namespace.yaml", namespace_called("cache"))
    observe(wanting(offline))
    assert offline.output()["Namespace/cache"]["metadata"]["labels"]["gitops-gen/app"] == "base"
    before = offline.files("manifests")
    observe(offline, *offline.output().values())
    assert offline.files("manifests") == before

    (offline.root / "overlays/prod/adopted/base/namespace.yaml").unlink()
    offline.run("render")
    assert namespaces_in(offline) == []


def test_a_namespace_that_somebody_makes_before_the_sync_is_given_up(offline):
    assert "OLM up to 1.10 installs cache as ServiceAccount cache/cache-installer" in observe(wanting(offline)).stderr
    assert namespaces_in(offline) == ["cache"]
    plan = offline.run("plan", "prod", "--complete", "--from", offline.dump(namespace_called("cache")), status=1)
    assert "stale-lock Namespace cache" in plan.stdout
    observe(offline, namespace_called("cache"))
    assert namespaces_in(offline) == []


def test_a_namespace_of_ours_is_not_adopted_a_second_time(offline):
    observe(wanting(offline))
    synced = offline.output()
    offline.adopt_dump(*synced.values(), config_map(namespace="cache"), args=("-n", "cache"))
    assert list(offline.adopted()) == ["ConfigMap/settings"]
    assert offline.output()["Namespace/cache"] == synced["Namespace/cache"]


def test_a_namespace_that_was_not_seen_is_neither_made_nor_dropped(offline):
    observe(wanting(offline))
    synced = offline.output()
    offline.run("observe", "prod", "--from", offline.dump(synced["ClusterExtension/cache"]))
    assert offline.output() == synced

    observe(wanting(offline, namespace="theirs"), namespace_called("theirs"))
    warnings = wanting(offline, namespace="other").run("render").stderr
    assert "does not say whether the Namespace other of operator cache exists" in warnings
    assert namespaces_in(offline) == []


def test_operators_share_a_namespace_until_the_last_has_gone(offline):
    def want(*packages):
        operators = {package: {"namespace": "tools"} for package in packages}
        offline.configure(olm={"catalogs": {"main": "catalog"}, "operators": operators})

    wanting(offline).write("overlays/prod/catalog/queue.yaml", blobs("queue", ["1.0.0"], {})[0])
    for packages in (["cache"], ["cache", "queue"], ["queue"]):
        want(*packages)
        observe(offline, *offline.output().values())
        assert namespaces_in(offline) == ["tools"]


def test_a_namespace_that_was_made_for_another_projects_operator_is_not_ours(offline):
    observe(wanting(offline))
    theirs = offline.output()["Namespace/cache"]
    theirs["metadata"]["annotations"]["olm.gitops-gen/made-for"] = "queue"
    (offline.root / "overlays/prod/cluster.lock").unlink()
    observe(offline, theirs)
    assert namespaces_in(offline) == []


def test_an_operator_is_installed_in_a_new_namespace_and_upgraded_as_the_page_says(olm, namespace, tmp_path):
    name = f"{namespace}-cache"
    project = Project(tmp_path / "platform", olm.kubeconfig, Flux(olm))
    flux, versions = Flux(olm), []

    def sync():
        """Apply what was pushed. There is no OLM here, so report the pinned bundle as it would."""
        shell.check("rm -rf ~/applied", "git clone ~/remote.git ~/applied")
        assert not flux.sync(tmp_path / "applied")
        live = olm.get(project.output()["ClusterExtension/cache"])
        versions.append(live["spec"]["source"]["catalog"]["version"])
        live["status"] = {"install": {"bundle": {"name": f"cache.v{versions[-1]}", "version": versions[-1]}}}
        has_status = "subresources" in olm.kubectl("get", "crd/clusterextensions.olm.operatorframework.io", "-oyaml")
        olm.request("PUT", olm.path_of(live) + ("/status" if has_status else ""), live)

    with shell_in_clone(tmp_path, olm.env) as shell:
        shell.check("cd platform", f"gitops-gen init prod --applier flux && cp -r {EXAMPLE} overlays/prod")
        selection = {"namespace": name, "channels": {"allOf": "stable", "noneOf": "fast"}}
        wanting(project, version="1.0.0", **selection).run("observe", "prod")
        assert project.plan("--ask-server")["changes"].keys() == {f"Namespace/{name}", "ClusterExtension/cache"}
        project.run("commit", "--push")
        sync()
        installed = project.files("manifests")
        (project.root / "overlays/prod/cluster.lock").unlink()
        wanting(project, **selection).run("observe", "prod")
        assert project.files("manifests") == installed

        shell.follow(opening_of(REPOSITORY / "docs/how-to/upgrade-an-operator.md"), {WAIT_FOR_SYNC: sync})

    assert versions == ["1.0.0", "1.2.0"]
    assert not project.git("status", "--short", "manifests")
    assert not (project.root / "overlays/prod/state/decisions.yaml").exists()
    project.plan(status=0)
    live = olm.get(namespace_called(name))
    assert live["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"] == "disabled"
