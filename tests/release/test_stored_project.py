"""A project that release 0.1.0 stored opens whole."""

import json

import pytest

from tests.release.conftest import DUMPS
from tests.support import container_of, thing

WORKER = "overlays/prod/adopted/shop/deployment_worker.yaml"


def read_cluster(project, command, env, *args, dump=None):
    return project.run(command, env, "--from", dump or DUMPS[env], "--complete", *args)


def pin(project):
    extension = project.objects("manifests/operators/apps")["ClusterExtension/cache"]
    return extension["spec"]["source"]["catalog"]["version"]


def test_it_renders_the_same_files_and_needs_no_commit(released):
    released.run("render", "--check")
    released.run("render")
    assert "Nothing to commit" in released.run("commit").stdout
    assert released.git("status", "--short") == ""


@pytest.mark.parametrize("command", ["observe", "adopt"])
@pytest.mark.parametrize("env", ["prod", "operators", "eventing"])
def test_reading_the_same_cluster_again_changes_no_manifest(released, command, env):
    before = released.files("manifests")
    read_cluster(released, command, env)
    assert released.files("manifests") == before
    released.run("render", "--check")


def test_an_object_that_was_deleted_from_git_stays_out_until_it_is_restored(released):
    assert "(deleted)" in released.run("explain", "prod", "netpol/allow-all-egress").stdout
    dump = released.dump(thing("networking.k8s.io/v1", "NetworkPolicy", "allow-all-egress", spec={"podSelector": {}}))
    read_cluster(released, "adopt", "prod", dump=dump)
    assert "NetworkPolicy/allow-all-egress" not in released.output()
    read_cluster(released, "adopt", "prod", "--restore=netpol/allow-all-egress", dump=dump)
    assert "NetworkPolicy/allow-all-egress" in released.output()


def test_an_edit_that_waits_to_sync_is_planned(released):
    changes = released.plan("--from", DUMPS["prod"], "--complete", status=1)["changes"]
    assert {key: change["fields"] for key, change in changes.items()} == {
        "Deployment/worker": [
            {
                "path": "spec.template.spec.containers[name=worker].image",
                "before": "example.com/shop/worker:1.4",
                "after": "example.com/shop/worker:1.5",
            }
        ]
    }


def test_the_records_tell_a_waiting_edit_from_a_hotfix(released, tmp_path):
    hotfixed = tmp_path / "hotfixed.yaml"
    # The field has another manager after a hotfix, as it has here after the applier is renamed.
    live = DUMPS["prod"].read_text().replace("manager: kustomize-controller", "manager: kubectl-set")
    hotfixed.write_text(live.replace("shop/web:1.4", "shop/web:1.4.1"))
    edited = released.read(WORKER)
    read_cluster(released, "adopt", "prod", "--refresh", dump=hotfixed)
    assert released.read(WORKER) == edited
    assert container_of(released.adopted()["Deployment/web"])["image"] == "example.com/shop/web:1.4.1"


def test_the_saved_schemas_still_check_an_edit(released):
    released.write(WORKER, released.read(WORKER).replace("  selector:", "  replcas: 2\n  selector:"))
    assert "Did you mean replicas?" in released.refuses("render")


def test_the_lock_still_knows_its_cluster(released):
    system = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kube-system", "uid": "another"}}
    assert "--new-cluster" in released.refuses("observe", "prod", "--from", released.dump(system))


def test_a_pin_that_is_ahead_of_the_cluster_stays_and_moves_on_from_there(released):
    read_cluster(released, "observe", "operators")
    assert pin(released) == "1.2.0"
    assert "cache.v1.2.0 -> cache.v2.0.0" in released.run("olm", "upgrade", "operators").stdout
    assert pin(released) == "2.0.0"


def test_diff_reads_the_releases_commit_as_its_base(released):
    released.run("olm", "upgrade", "operators")
    [change] = json.loads(released.run("diff", "--format=json").stdout)["changes"]
    assert {"path": "spec.source.catalog.version", "before": "1.2.0", "after": "2.0.0"} in change["fields"]


def test_unsalted_records_stay_as_they_are_beside_new_ones(released):
    path = "overlays/prod/state/adopted/namespace-shop.jsonl"
    _, *old_lines = released.read(path).splitlines()
    read_cluster(released, "adopt", "prod", dump=released.dump(thing("v1", "ConfigMap", "new", data={"a": "b"})))
    version, *lines = released.read(path).splitlines()
    [new_line] = set(lines) - set(old_lines)
    assert (json.loads(version), len(lines)) == ({"version": 2}, len(old_lines) + 1)
    assert json.loads(new_line)["salt"]
    released.run("render", "--check")
