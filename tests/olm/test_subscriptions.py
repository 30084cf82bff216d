"""Two registry entries for one package must share its Subscription."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen.errors import InputError
from gen.kube.objects import Ref, annotations
from gen.model.decisions import Decisions
from gen.model.documents import Document
from gen.model.layout import SYNC_TEMPLATE
from gen.model.overlay import Overlay
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe.observation import observe
from gen.render import pipeline
from gen.repo import shipped
from tests.oracle import changes
from tests.support import thing

API = "operator.ibm.com/v1alpha1"
ZEN, UI = "ibm-zen-operator", "ibm-platformui-operator"
KEY = f"Subscription/{ZEN}"


def entry(name, channel, package=ZEN, **more):
    return {"name": name, "channel": channel, "packageName": package, "sourceName": "a", "sourceNamespace": "b", **more}


def registry(namespace="shop", *entries):
    return thing(
        API,
        "OperandRegistry",
        "common",
        namespace,
        spec={"operators": list(entries) or [entry(ZEN, "v3.23"), entry(UI, "v4.0")]},
    )


def request(name, *operands, namespace="shop", **more):
    asked = {"registry": "common", "operands": [{"name": each} for each in operands], **more}
    return thing(API, "OperandRequest", name, namespace, spec={"requests": [asked]})


@pytest.fixture
def ask(olm, namespace, project):
    """Puts one request in git, syncs, and gives the live Subscription."""
    project.configure(applier={"prune": True}, apps={"services": {"generators": ["odlm"]}})
    project.write("overlays/prod/adopted/services/registry.yaml", registry(namespace))

    def run(*operands):
        project.write(
            "overlays/prod/adopted/services/request.yaml",
            request("app", *operands, namespace=namespace) if operands else "",
        )
        project.run("observe", "prod")
        project.sync()
        return olm.get(thing("operators.coreos.com/v1alpha1", "Subscription", ZEN, namespace))

    return run


def summary(subscription):
    return subscription["metadata"]["uid"], subscription["spec"]["channel"]


def test_adding_and_removing_a_second_entry_keeps_the_subscription(ask, namespace, project):
    first = ask(UI)
    both = ask(UI, ZEN)
    assert f"{ZEN} of OperandRequest" in project.run("render").stderr
    assert annotations(both) == annotations(first) | {
        f"{namespace}.app.{ZEN}/{key}": value
        for key, value in {"request": "v3.23", "operatorNamespace": namespace, "config": ZEN}.items()
    }
    assert annotations(first)[f"{namespace}.common/registry"] == "true"
    last = ask(UI)
    assert summary(first) == summary(both) == summary(last) == (first["metadata"]["uid"], "v4.0")
    assert annotations(last) == annotations(first)


def test_a_rename_moves_it_up_and_the_last_request_takes_it_away(olm, ask, project):
    old = ask(ZEN)
    assert (old["spec"]["channel"], summary(ask(UI))) == ("v3.23", (old["metadata"]["uid"], "v4.0"))
    project.run("observe", "prod")
    project.write(
        "overlays/prod/adopted/services/request.yaml", request("app", ZEN, namespace=old["metadata"]["namespace"])
    )
    assert "would move down from channel v4.0 to v3.23" in project.refuses("render")
    project.configure(olm={"allowDowngrade": [ZEN]})
    project.run("render")

    status = {"status": {"installedCSV": "zen.v4", "lastUpdated": "2020-01-01T00:00:00Z"}}
    path = olm.path_of(old) + ("/status" if olm.answers(f"{olm.path_of(old)}/status") else "")
    olm.request("PATCH", path, status, "application/merge-patch+json")
    project.write("overlays/prod/adopted/services/request.yaml", "")
    assert (
        "kubectl delete clusterserviceversion.operators.coreos.com/zen.v4"
        in project.run("plan", "prod", status=1).stdout
    )
    assert ask() is None
    assert set(project.output()) == {"OperandRegistry/common"}


def test_a_request_that_was_never_ours_counts(olm, namespace, ask):
    theirs = olm.create(request("theirs", UI, namespace=namespace), "somebody")
    assert summary(ask(UI)) == summary(ask())
    olm.request("DELETE", olm.path_of(theirs))
    assert ask() is None


def test_what_others_may_still_need_stays(olm, namespace, ask, project):
    first = ask(UI)
    theirs = olm.create(request("theirs", "renamed", namespace=namespace), "somebody")
    assert summary(ask()) == summary(first)
    olm.request("DELETE", olm.path_of(theirs))
    spec = {"name": "other", "source": "a", "sourceNamespace": "b"}
    olm.create(thing("operators.coreos.com/v1alpha1", "Subscription", "by-hand", namespace, spec=spec))
    assert ask() is None
    assert "OperatorGroup" in {obj["kind"] for obj in project.output().values()}


def test_do_not_uninstall_keeps_it(olm, namespace, ask):
    first = ask(UI)
    olm.kubectl("label", "-n", namespace, f"subscription/{ZEN}", "operator.ibm.com/opreq-do-not-uninstall=true")
    assert summary(ask()) == summary(ask()) == summary(first)


def test_an_old_key_that_odlm_wrote_goes_in_two_syncs(olm, namespace, ask, project):
    marks = {"labels": {"operator.ibm.com/opreq-control": "true"}, "annotations": {f"{namespace}.app/request": "true"}}
    spec = {"name": ZEN, "channel": "v4.0", "source": "a", "sourceNamespace": "b", "startingCSV": "zen.v4"}
    old = olm.create(
        thing("operators.coreos.com/v1alpha1", "Subscription", "older-name", namespace, marks, spec=spec), "odlm"
    )
    olm.create(thing("operators.coreos.com/v1", "OperatorGroup", "theirs", namespace), "odlm")
    for expected in ("", None):
        assert ask(UI) is None
        assert annotations(olm.get(old)).get(f"{namespace}.app/request") == expected
    assert not changes(spec, olm.get(old)["spec"])
    assert annotations(olm.get(old))[f"{namespace}.app.{UI}/request"] == "v4.0"
    assert not [key for key in project.output() if key.startswith("OperatorGroup")]


def sources_of(*objects, lock=None):
    settings = {
        "version": 1,
        "applier": {"type": "flux"},
        "apps": {"a": {"generators": ["odlm"]}},
        "olm": {"allowDowngrade": [ZEN]},
    }
    documents = tuple(Document("a", f"overlays/prod/adopted/a/{number}", obj) for number, obj in enumerate(objects))
    return Sources("prod", Overlay.model_validate(settings), shipped.template_files(SYNC_TEMPLATE), lock, documents)


def rendered(sources):
    rendering = pipeline.render(sources)
    rendering.raise_for_problems()
    return rendering.manifests


def generated(sources):
    return {ref: each.obj for ref, each in rendered(sources).items() if ref.kind.name == "Subscription"}


ENTRIES = [entry(ZEN, "v3.23"), entry(UI, "v4.0"), entry(f"{UI}-v4.0", "v4.0"), entry("other", "stable", "other")]
REQUESTS = st.dictionaries(
    st.sampled_from(["a", "b.c"]), st.sets(st.sampled_from([each["name"] for each in ENTRIES]), min_size=1)
)


@given(st.lists(st.tuples(REQUESTS, REQUESTS), max_size=5))
def test_a_subscription_exists_exactly_while_it_is_claimed(history):
    lock, live, packages = None, {}, {each["name"]: each["packageName"] for each in ENTRIES}
    decisions = Decisions()
    for ours, theirs in history:
        outside = [request(f"their-{name}", *sorted(operands)) for name, operands in theirs.items()]
        sources = sources_of(
            registry("shop", *ENTRIES),
            *(request(name, *sorted(operands)) for name, operands in ours.items()),
            lock=lock,
        )
        sources = replace(sources, decisions=decisions)
        sources = observe(sources, Snapshot(live | {Ref.of(each): each for each in outside}, complete=True)).sources
        decisions = sources.decisions
        lock, live = sources.lock, {ref: each.obj for ref, each in rendered(sources).items()}
        claimed = [
            (name, operand)
            for asked in (ours, {f"their-{name}": each for name, each in theirs.items()})
            for name in asked
            for operand in asked[name]
        ]
        claims = {
            (ref.name, key)
            for ref, obj in generated(sources).items()
            for key in annotations(obj)
            if key.endswith("/request")
        }
        assert {ref.name for ref in generated(sources)} == {packages[operand] for _, operand in claimed}
        assert claims == {(packages[operand], f"shop.{name}.{operand}/request") for name, operand in claimed}


def test_install_modes_are_honoured():
    entries = (
        entry("idle", "v1", "idle", installMode="no-op"),
        entry("wide", "v1", "wide", installMode="cluster"),
        entry("own", "v1", "own", userManaged=True),
    )
    manifests = rendered(sources_of(registry("shop", *entries), request("a", "idle", "wide", "own")))
    assert [ref.key for ref in manifests if ref.kind.group == "operators.coreos.com"] == [
        "Subscription.operators.coreos.com/openshift-operators/wide"
    ]


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ([registry(), request("a", ZEN, namespace="far", registryNamespace="shop")], "is private"),
        ([registry(), request("a", "typo")], "has no such entry"),
        (
            [registry("shop", entry("c", "v1"), entry("b.c", "v1")), request("a.b", "c"), request("a", "b.c")],
            "both claim",
        ),
        ([registry("shop", entry("a_b", "v1")), request("a", "a_b")], "Kubernetes refuses"),
        ([registry(), request("a" * 240, ZEN)], "Kubernetes refuses"),
        ([registry(), *(request(f"{'a' * 200}{number}", ZEN) for number in range(400))], "256 KiB"),
    ],
)
def test_what_cannot_work_is_an_error(objects, message):
    with pytest.raises(InputError, match=message):
        generated(sources_of(*objects))
