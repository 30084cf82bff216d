"""Decisions move out of a released lock, which can then be written anew."""

import pytest

from gen import yaml
from tests.release.conftest import DUMPS
from tests.support import config_map, cut_off_after_one_file, deployment, thing

WITH_DECISIONS = ["operators", "eventing"]


def observe(project, env, *args, status=0):
    return project.run("observe", env, "--complete", "--from", DUMPS[env], *args, status=status)


def load(project, path):
    return yaml.load(project.read(path), path)


def with_conflict(text, ours, theirs):
    """Return the text as git leaves it when two branches have changed the line that holds `ours`."""
    [line] = (line for line in text.splitlines(keepends=True) if ours in line)
    return text.replace(line, f"<<<<<<< HEAD\n{line}=======\n{line.replace(ours, theirs)}>>>>>>> other\n")


def test_a_pin_and_a_subscriptions_settings_move_out(released):
    observe(released, "operators")
    decisions = load(released, "overlays/operators/state/decisions.yaml")
    assert [bundle["version"] for bundle in decisions["pins"]["cache"]["upgrades"]] == ["1.2.0"]
    assert decisions["subscriptionSettings"] == {
        "Subscription.operators.coreos.com/services/db": {
            "installPlanApproval": "Manual",
            "source": "main",
            "sourceNamespace": "olm",
        }
    }
    lock = released.read("overlays/operators/cluster.lock")
    assert "1.2.0" not in lock
    assert "Manual" not in lock


def test_a_subscription_keeps_its_settings_in_a_rebuilt_cluster(released):
    observe(released, "operators")
    synced = released.objects("manifests/operators/apps")
    assert synced["Subscription/db"]["spec"]["installPlanApproval"] == "Manual"
    rebuilt = released.dump(thing("v1", "Namespace", "kube-system", None, {"uid": "another"}), *synced.values())
    released.run("observe", "operators", "--new-cluster", "--complete", "--from", rebuilt)
    assert released.objects("manifests/operators/apps")["Subscription/db"]["spec"] == synced["Subscription/db"]["spec"]


def test_a_previous_owner_moves_out(released):
    observe(released, "eventing")
    previous = load(released, "overlays/eventing/state/decisions.yaml")["previousOwners"]["services"]
    assert previous["identity"]["uid"] == "uid-of-Eventing"
    assert previous["settings"]["spec"] == {"config": {"logging": {"level": "debug"}}}
    assert set(load(released, "overlays/eventing/cluster.lock")["owners"]["services"]) == {
        "declaration",
        "owner",
        "step",
    }


@pytest.mark.parametrize("env", WITH_DECISIONS)
def test_the_migration_is_committed_and_done_once_and_the_old_release_would_refuse_it(released, env):
    observe(released, env)
    assert load(released, f"overlays/{env}/cluster.lock")["version"] == 2
    released.run("commit")
    observe(released, env)
    assert released.git("status", "--short") == ""


def test_an_environment_without_decisions_is_left_as_it_is(released):
    observe(released, "prod")
    assert released.git("status", "--short") == "?? overlays/prod/state/held/\n"  # which the release did not keep


@pytest.mark.parametrize("env", WITH_DECISIONS)
def test_a_migration_that_is_cut_off_loses_nothing(released, env):
    with cut_off_after_one_file():
        observe(released, env, status=130)
    released.run("render", "--check")
    observe(released, env)
    released.run("commit")
    assert released.git("diff", "--stat", "HEAD~", "--", "manifests") == ""


@pytest.mark.parametrize("env", WITH_DECISIONS)
def test_a_lock_that_is_deleted_comes_back_the_same(released, env):
    observe(released, env)
    before = released.files()
    (released.root / f"overlays/{env}/cluster.lock").unlink()
    observe(released, env)
    assert released.files() == before


@pytest.mark.parametrize("command", ["observe", "adopt"])
@pytest.mark.parametrize(("env", "fact"), [("operators", "cache:1.0.0"), ("eventing", "uid-of-KnativeEventing")])
def test_a_lock_with_a_merge_conflict_is_written_anew(released, command, env, fact):
    observe(released, env)
    path, manifests = f"overlays/{env}/cluster.lock", released.files("manifests")
    lock = released.read(path)
    released.write(path, with_conflict(lock.replace(fact, "ours"), "ours", "theirs"))
    assert f"cluster.lock has a merge conflict\nRun `gitops-gen observe {env}`" in released.refuses("render")
    released.run(command, env, "--complete", "--from", DUMPS[env])
    assert released.files("manifests") == manifests
    assert "<<<" not in released.read(path)


def test_a_lock_with_a_merge_conflict_still_refuses_another_cluster(released):
    path = "overlays/prod/cluster.lock"
    released.write(path, with_conflict(released.read(path), "- Deployment.apps", "- Other.apps"))
    elsewhere = released.dump(thing("v1", "Namespace", "kube-system", None, {"uid": "another"}))
    assert "--new-cluster" in released.refuses("observe", "prod", "--from", elsewhere)


def test_a_conflict_between_decisions_is_left_to_a_person(released):
    lock, decisions = "overlays/operators/cluster.lock", "overlays/operators/state/decisions.yaml"
    text = released.read(lock)
    released.write(lock, with_conflict(text, "version: 1.2.0", "version: 1.1.0"))
    assert "Resolve it by hand" in released.refuses("observe", "operators", "--from", DUMPS["operators"])
    released.write(lock, text)
    observe(released, "operators")
    released.write(decisions, with_conflict(released.read(decisions), "version: 1.2.0", "version: 1.1.0"))
    assert "decisions.yaml has a merge conflict" in released.refuses(
        "observe", "operators", "--from", DUMPS["operators"]
    )


def test_a_pin_is_forgotten_once_the_cluster_has_followed(released):
    released.write("overlays/operators/adopted/services/requests.yaml", "")
    caught_up = released.root.with_name("caught-up.json")
    caught_up.write_text(DUMPS["operators"].read_text().replace("1.0.0", "1.2.0").replace("Subscription", "Other"))
    observe(released, "operators")
    released.run("observe", "operators", "--complete", "--from", caught_up)
    assert not (released.root / "overlays/operators/state/decisions.yaml").exists()
    assert load(released, "overlays/operators/cluster.lock")["version"] == 1
    assert "version: 1.2.0" in released.read(
        "manifests/operators/apps/operators/clusterextension_olm.operatorframework.io_cache.yaml"
    )


def test_without_a_lock_an_unread_previous_owner_is_not_taken_to_have_gone(released):
    observe(released, "eventing")
    (released.root / "overlays/eventing/cluster.lock").unlink()
    assert "cannot tell how far the handover" in released.refuses("observe", "eventing", "--from", DUMPS["eventing"])


def test_diff_knows_a_retired_owner_from_the_decisions(released):
    observe(released, "eventing")
    released.run("commit")
    old = {"apiVersion": "operator.knative.dev/v1alpha1", "kind": "Eventing", "name": "a", "uid": "uid-of-Eventing"}
    released.write("overlays/eventing/adopted/other/a.yaml", config_map(metadata={"ownerReferences": [old]}))
    released.run("render")
    assert "refers again to the retired Eventing" in released.run("diff").stdout


@pytest.mark.parametrize("when_found", ["adopt", "leave"])
def test_a_new_lock_keeps_a_component_that_we_installed(offline, when_found):
    web = {"kind": "Deployment", "name": "web", "whenFound": when_found}
    offline.write("templates/web/app.yaml", {"components": {"web": web}})
    offline.write("templates/web/web.yaml", deployment())
    offline.configure(apps={"shop": {"template": "web"}})
    offline.run("observe", "prod", "--complete", "--from", offline.dump())
    installed = offline.output()
    (offline.root / "overlays/prod/cluster.lock").unlink()
    result = offline.run("observe", "prod", "--complete", "--from", offline.dump(*installed.values()))
    assert offline.output() == installed
    assert "overwrites" not in result.stderr


def test_a_new_lock_leaves_a_label_to_whoever_holds_it(cluster, namespace, project):
    cluster.create(config_map(namespace=namespace))
    project.run("adopt", "prod", "-n", namespace)
    cluster.kubectl("label", "-n", namespace, "cm/settings", "team=theirs", "--field-manager=labeller")
    project.configure(labels={"team": "ours", "tier": "1"})
    project.run("observe", "prod")
    project.sync()
    output = project.output()
    assert set(output["ConfigMap/settings"]["metadata"]["labels"]) == {"gitops-gen/app", "tier"}
    (project.root / "overlays/prod/cluster.lock").unlink()
    project.run("observe", "prod")
    assert project.output() == output


@pytest.mark.parametrize("text", [None, "", "\n"])
def test_lost_decisions_are_refused_until_they_are_given_up(released, text):
    path = "overlays/operators/state/decisions.yaml"
    observe(released, "operators")
    (released.root / path).unlink()
    if text is not None:
        released.write(path, text)
    assert f"{path} is missing or empty" in released.run("render", "operators", status=2).stderr
    assert f"{path} is missing or empty" in observe(released, "operators", status=2).stderr
    assert "1.2.0" in str(released.objects("manifests/operators/apps"))

    released.write(path, "version: 1\n")
    observe(released, "operators")
    assert "1.2.0" not in str(released.objects("manifests/operators/apps"))


def test_a_previous_owners_settings_must_be_an_object(released):
    path = "overlays/eventing/state/decisions.yaml"
    observe(released, "eventing")
    released.write(path, released.read(path).replace(" name:", " nmae:"))
    error = released.run("render", "eventing", status=2).stderr
    assert f"{path}:" in error
    assert "previousOwners.services.settings: should be an object" in error


@pytest.mark.parametrize(
    ("env", "section", "name"), [("operators", "pins", "cache"), ("eventing", "previousOwners", "services")]
)
def test_a_decision_under_a_misspelt_name_is_refused_and_kept(released, env, section, name):
    path = f"overlays/{env}/state/decisions.yaml"
    observe(released, env)
    released.write(path, released.read(path).replace(f"\n  {name}:", "\n  typo:"))
    before = released.files()
    assert f"{section}.typo is about nothing in the overlay" in released.refuses("render", env)
    assert f"{section}.typo is about nothing in the overlay" in observe(released, env, status=2).stderr
    assert released.files() == before


def test_a_pin_goes_when_its_operator_leaves_the_overlay(released):
    observe(released, "operators")
    overlay = load(released, "overlays/operators/overlay.yaml")
    del overlay["olm"]["operators"]["cache"]
    released.write("overlays/operators/overlay.yaml", yaml.dump(overlay))
    observe(released, "operators")
    assert "pins" not in load(released, "overlays/operators/state/decisions.yaml")
