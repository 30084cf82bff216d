"""A lower channel than git had gets through only on purpose, and what `commit` advises ends its refusal."""

import json
import re

import pytest

from gen import yaml
from lab.flux import Flux
from tests.olm.test_subscriptions import KEY, UI, ZEN, entry, registry, request
from tests.support import REPOSITORY, Project, codes, config_map, key_of, thing
from tests.transcripts import WAIT_FOR_SYNC, opening_of, shell_in_clone

ADOPTED = "overlays/prod/adopted/services"
SERVICES = {"services": {"generators": ["odlm"]}}
OBSERVE = "`gitops-gen observe prod`"


def subscription(channel, name=ZEN, namespace="shop", package=ZEN):
    spec = {"name": package, "channel": channel, "source": "a", "sourceNamespace": "b"}
    return thing("operators.coreos.com/v1alpha1", "Subscription", name, namespace, spec=spec)


def ask_for(project, *operands, namespace="shop"):
    project.write(f"{ADOPTED}/request.yaml", request("app", *operands, namespace=namespace))


def risks(project):
    """The codes of the risks that `diff` raises against the last commit, by `Kind/name`."""
    found = {}
    for change in json.loads(project.run("diff", "--base=HEAD", "--format=json").stdout)["changes"]:
        found.setdefault(key_of(change), set()).update(codes(change))
    return found


def refusal(project, key=KEY):
    """Renders a downgrade, which `diff` must flag, and gives what `commit` says of it."""
    project.run("render")
    assert "downgrade" in risks(project)[key]
    head = project.git("rev-parse", "HEAD")
    message = project.refuses("commit")
    assert f"{ZEN} goes down from channel v4.0 to v3.23" in message
    assert project.git("rev-parse", "HEAD") == head
    return message


def observe(project, *live):
    project.run("observe", "prod", "--from", project.dump(config_map(), *live), "--complete")


def committed_channel(project, key=KEY):
    project.run("commit")
    return project.output()[key]["spec"]["channel"]


def test_a_second_request_before_the_next_observe_does_not_downgrade_the_live_subscription(olm, namespace, tmp_path):
    flux = Flux(olm)
    project = Project(tmp_path / "platform", olm.kubeconfig, flux)
    with shell_in_clone(tmp_path, olm.env) as shell:

        def sync():
            shell.check("rm -rf ~/applied", "git clone ~/remote.git ~/applied")
            assert not flux.sync(tmp_path / "applied")

        def sync_and_ask_for_the_older_operand():
            sync()
            ask_for(project, UI, ZEN, namespace=namespace)
            assert f"Run {OBSERVE}" in refusal(project)
            assert codes(project.plan()["changes"][KEY]) == {"stale-lock", "downgrade", "channel-change"}

        shell.check("cd platform")
        project.run("init", "prod", "--applier", "flux")
        project.configure(apps=SERVICES)
        project.write(f"{ADOPTED}/registry.yaml", registry(namespace))
        ask_for(project, UI, namespace=namespace)
        page = REPOSITORY / "docs/how-to/share-a-subscription.md"
        shell.follow(opening_of(page), {WAIT_FOR_SYNC: sync_and_ask_for_the_older_operand})
        sync()

    live = olm.get(subscription("", namespace=namespace))
    assert (live["spec"]["channel"], live["metadata"]["generation"]) == ("v4.0", 1)
    assert live["metadata"]["annotations"][f"{namespace}.app.{ZEN}/request"] == "v3.23"

    ask_for(project, ZEN, namespace=namespace)
    project.configure(olm={"allowDowngrade": [ZEN]})
    project.run("render")
    assert codes(project.plan()["changes"][KEY]) & {"stale-lock", "downgrade"} == {"downgrade"}
    project.sync()
    assert olm.get(live)["spec"]["channel"] == "v3.23"


@pytest.fixture
def shared(offline):
    """A project that has committed a generated Subscription on v4.0, which its lock does not have."""
    offline.configure(apps=SERVICES)
    offline.write(f"{ADOPTED}/registry.yaml", registry())
    ask_for(offline, UI)
    observe(offline)
    assert committed_channel(offline) == "v4.0"
    return offline


def test_before_the_sync_the_advice_is_to_wait_for_it(shared):
    live = shared.output()[KEY]
    ask_for(shared, UI, ZEN)
    observe(shared)
    assert "wait for the sync" in refusal(shared)
    observe(shared, live)
    assert committed_channel(shared) == "v4.0"


def test_a_removed_request_or_an_edited_entry_must_be_restored(shared):
    live = shared.output()[KEY]
    ask_for(shared, ZEN)
    assert "No request asks for v4.0" in refusal(shared)
    ask_for(shared, UI, ZEN)
    shared.write(f"{ADOPTED}/registry.yaml", registry("shop", entry(ZEN, "v3.23"), entry(UI, "v3.23")))
    assert "No request asks for v4.0" in refusal(shared)
    shared.write(f"{ADOPTED}/registry.yaml", registry())
    observe(shared, live)
    assert committed_channel(shared) == "v4.0"


def test_only_its_own_package_allows_it_and_the_reviewer_still_sees_it(shared):
    ask_for(shared, ZEN)
    shared.configure(olm={"allowDowngrade": [UI]})
    assert f"list {ZEN} under olm.allowDowngrade in overlays/prod/overlay.yaml" in refusal(shared)
    shared.configure(olm={"allowDowngrade": [ZEN]})
    assert "downgrade" in risks(shared)[KEY]
    assert committed_channel(shared) == "v3.23"


def test_a_patch_is_named_and_observe_is_not_advised(shared):
    shared.configure(apps={"services": {"generators": ["odlm"], "patches": ["channel.yaml"]}})
    shared.write("overlays/prod/channel.yaml", subscription("v3.23"))
    message = refusal(shared)
    assert "observe" not in message
    shared.write(re.search(r"to v4.0 in (\S+),", message)[1], subscription("v4.0"))
    shared.run("render")
    assert committed_channel(shared) == "v4.0"


def test_a_patch_cannot_lower_a_live_subscription_that_git_never_had(offline):
    live = subscription("v4.0")
    live["metadata"]["labels"] = {"operator.ibm.com/opreq-control": "true"}
    offline.configure(apps={"services": {"generators": ["odlm"], "patches": ["channel.yaml"]}})
    offline.write("overlays/prod/channel.yaml", subscription("v3.23"))
    offline.write(f"{ADOPTED}/registry.yaml", registry())
    ask_for(offline, UI)
    observe(offline, live)
    assert "Set spec.channel to v4.0 in overlays/prod/channel.yaml" in offline.refuses("commit")


def test_a_subscription_that_left_git_does_not_come_back_lower(shared):
    live = shared.output()[KEY]
    shared.remove("OperandRequest/app")
    assert "unsubscribed" in risks(shared)[KEY]
    shared.run("commit")
    ask_for(shared, UI, ZEN)
    assert f"If it is still live, run {OBSERVE}" in refusal(shared)
    observe(shared, live)
    assert committed_channel(shared) == "v4.0"


def test_in_another_namespace_it_must_start_as_high(shared):
    entries = entry(ZEN, "v3.23", installMode="cluster"), entry(UI, "v4.0", installMode="cluster")
    shared.write(f"{ADOPTED}/registry.yaml", registry("shop", *entries))
    ask_for(shared, UI, ZEN)
    assert "Request none below v4.0" in refusal(shared)
    ask_for(shared, UI)
    observe(shared)
    assert committed_channel(shared) == "v4.0"


@pytest.mark.parametrize(
    ("app", "name"), [("services", ZEN), ("other", ZEN), ("services", "renamed"), ("other", "n" * 200)], ids=range(4)
)
def test_an_adopted_subscription_is_followed_to_another_app_or_name(offline, app, name):
    offline.write(f"{ADOPTED}/settings.yaml", config_map())
    offline.write(f"{ADOPTED}/zen.yaml", subscription("v4.0"))
    offline.run("render")
    offline.run("commit")
    (offline.root / ADOPTED / "zen.yaml").unlink()
    path, key = f"overlays/prod/adopted/{app}/zen.yaml", f"Subscription/{name}"
    offline.write(path, subscription("v3.23", name))
    assert f"Set spec.channel to v4.0 in {path}" in refusal(offline, key)
    offline.write(path, subscription("v4.0", name))
    offline.run("render")
    assert "downgrade" not in risks(offline).get(key, ())
    assert committed_channel(offline, key) == "v4.0"


def test_what_is_not_known_to_be_lower_is_committed(offline):
    def put(*objects):
        offline.write(f"{ADOPTED}/all.yaml", "---\n".join(map(yaml.dump, objects)))
        offline.run("render")

    def of(package, channel, namespace="shop"):
        return subscription(channel, package, namespace, package)

    put(of("up", "stable-4.9"), of("named", "v4.0"), of("default", "v4.0"), of("twice", "v4.0"), of("swapped", "v4.0"))
    offline.run("commit")
    put(
        of("up", "stable-4.10"),
        of("named", "latest"),
        of("default", ""),
        of("twice", "v4.0"),
        of("twice", "v1", "elsewhere"),
        subscription("v1", "swapped", package="another"),
    )
    assert set().union(*risks(offline).values()) == {"channel-change"}
    offline.run("commit")


def test_for_a_shared_subscription_a_name_without_a_version_is_the_lowest(shared):
    shared.write(f"{ADOPTED}/registry.yaml", registry("shop", entry(ZEN, "stable"), entry(UI, "v4.0")))
    ask_for(shared, UI, ZEN)
    shared.run("render")
    assert "from channel v4.0 to stable" in shared.refuses("commit")


def test_a_stale_lock_does_not_swap_a_requested_channel_for_one_of_equal_rank(offline):
    offline.configure(apps=SERVICES)
    offline.write(f"{ADOPTED}/registry.yaml", registry("shop", entry(ZEN, "beta"), entry(UI, "stable")))
    ask_for(offline, UI)
    observe(offline)
    assert committed_channel(offline) == "stable"
    live = offline.output()[KEY]
    ask_for(offline, UI, ZEN)
    offline.run("render")
    assert f"beta while stable is requested\ncluster.lock does not have it. Run {OBSERVE}" in offline.refuses("commit")
    observe(offline, live)
    assert committed_channel(offline) == "stable"


def test_a_maintained_entry_keeps_an_installed_operator_and_installs_none(olm, namespace, project):
    def entries(*names):
        return registry(namespace, *(entry(name, "v3.23", name, supportStatus="maintained") for name in names))

    project.configure(applier={"prune": True}, apps=SERVICES)
    project.write(f"{ADOPTED}/registry.yaml", registry(namespace))
    ask_for(project, ZEN, namespace=namespace)
    project.run("observe", "prod")
    project.sync()
    installed = olm.get(subscription("", namespace=namespace))

    project.write(f"{ADOPTED}/registry.yaml", entries(ZEN, "absent"))
    ask_for(project, ZEN, "absent", namespace=namespace)
    project.run("render")
    assert f"Run {OBSERVE}" in project.refuses("commit")
    assert codes(project.plan()["changes"][KEY]) == {"stale-lock", "unsubscribed"}

    theirs = entries("also-absent")
    theirs["metadata"]["name"] = "theirs"
    olm.create(theirs, "somebody")
    olm.create(request("theirs", "also-absent", namespace=namespace, registry="theirs"), "somebody")
    assert project.run("observe", "prod").stderr.count("installs nothing: its supportStatus is maintained") == 2
    project.sync()
    [kept] = olm.request("GET", f"/apis/operators.coreos.com/v1alpha1/namespaces/{namespace}/subscriptions")["items"]
    assert (kept["metadata"]["uid"], kept["spec"]) == (installed["metadata"]["uid"], installed["spec"])


def test_a_maintained_subscription_that_was_seen_to_be_deleted_leaves_git(shared):
    live = shared.output()[KEY]
    shared.write(f"{ADOPTED}/registry.yaml", registry("shop", entry(UI, "v4.0", supportStatus="maintained")))
    observe(shared, live)
    shared.run("commit")
    (shared.root / "overlays/prod/cluster.lock").unlink()
    shared.run("render")
    assert "would leave git" in shared.refuses("commit")
    observe(shared)
    shared.run("commit")
    assert "subscription_" not in shared.git("ls-files", "manifests")


def test_a_deleted_subscription_that_no_commits_lock_had_leaves_git_as_advised(shared):
    shared.write(f"{ADOPTED}/registry.yaml", registry("shop", entry(UI, "v4.0", supportStatus="maintained")))
    observe(shared)
    assert shared.refuses("commit").splitlines()[1].startswith("If you have deleted the Subscription")
    for operands in ((), (UI,)):
        ask_for(shared, *operands)
        shared.run("render")
        shared.run("commit")
        assert "subscription_" not in shared.git("ls-files", "manifests")


def test_a_deleted_subscription_that_would_start_lower_is_not_sent_back_to_observe(shared):
    observe(shared, shared.output()[KEY])
    shared.run("commit")
    ask_for(shared, UI, ZEN)
    observe(shared)
    assert "Request none below v4.0" in shared.refuses("commit")


def test_an_unknown_value_in_an_entry_is_reported_and_another_catalog_is_a_risk(shared):
    def warnings_for(**settings):
        shared.write(f"{ADOPTED}/registry.yaml", registry("shop", entry(UI, "v4.0", **settings)))
        return shared.run("render").stderr

    warnings = warnings_for(supportStatus="Maintained", installMode="noop", sourceName="other")
    assert "unknown supportStatus 'Maintained'" in warnings
    assert "unknown installMode 'noop'" in warnings
    assert risks(shared)[KEY] == {"channel-change"}
    assert "unknown" not in warnings_for(supportStatus="continuous", installMode="namespace", sourceNamespace="other")
    assert risks(shared)[KEY] == {"channel-change"}


def test_the_older_operand_of_ibms_registry_neither_lowers_nor_drops_the_newer_ones_subscription(offline, public_data):
    real = (public_data / "olm-cases/operandregistry-common-service/operandregistry.yaml").read_text()

    def ask(*operands):
        asked = request("app", *operands, namespace="cloudpak-all-in-one", registry="common-service")
        offline.write(f"{ADOPTED}/request.yaml", asked)
        offline.run("render")

    offline.configure(apps=SERVICES)
    offline.write(f"{ADOPTED}/registry.yaml", real)
    ask(UI)
    live = offline.output()[KEY]
    ask(UI, ZEN)
    assert committed_channel(offline) == "v4.0"
    ask(ZEN)
    assert f"would leave git while {ZEN} of OperandRequest" in offline.refuses("commit")
    observe(offline, live)
    assert committed_channel(offline) == "v4.0"
