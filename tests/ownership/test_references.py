from graphlib import TopologicalSorter

from hypothesis import given
from hypothesis import strategies as st

from gen.kube.kinds import HOLDS_DATA
from gen.kube.objects import Ref, annotations, owner_references
from gen.model.documents import Document
from gen.model.layout import SYNC_TEMPLATE
from gen.model.overlay import Overlay
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe.observation import observe
from gen.repo import shipped
from tests.ownership.conftest import reference
from tests.support import config_map, thing

API = "example.com/v1"
NAMESPACES = st.sampled_from(["shop", "other"])
OBJECTS = st.one_of(
    st.builds(
        thing, st.just("v1"), st.sampled_from(["ConfigMap", "PersistentVolumeClaim"]), st.sampled_from("ab"), NAMESPACES
    ),
    st.builds(thing, st.just(API), st.sampled_from(["Local", "Old"]), st.just("a"), NAMESPACES),
    st.builds(thing, st.just(API), st.just("Global"), st.sampled_from("ab"), st.none()),
    st.builds(thing, st.just("v1"), st.just("Namespace"), NAMESPACES, st.none()),
)


@given(st.lists(OBJECTS, min_size=3, unique_by=Ref.of), st.sampled_from(["Local", "Global"]), st.data())
def test_no_reference_is_one_that_kubernetes_would_refuse_or_collect(objects, kind, data):
    live = {}
    for number, obj in enumerate(objects):
        if data.draw(st.integers(0, 5)):
            elders = [each for each in live.values() if Ref.of(each).namespace in ("", Ref.of(obj).namespace)]
            owners = data.draw(st.lists(st.sampled_from(elders), max_size=1)) if elders else []
            live[Ref.of(obj)] = obj | {
                "metadata": obj["metadata"] | {"uid": str(number), "ownerReferences": list(map(reference, owners))}
            }
    app = {
        "owner": {"apiVersion": API, "kind": kind, "name": "a"},
        "previousOwners": [{"apiVersion": API, "kind": "Old"}],
    }
    overlay = Overlay.model_validate({"version": 1, "applier": {"type": "flux"}, "apps": {"shop": app}})
    documents = tuple(
        Document("shop", f"overlays/prod/adopted/shop/{number}", obj) for number, obj in enumerate(objects)
    )
    sources = Sources("prod", overlay, shipped.template_files(SYNC_TEMPLATE), adopted=documents)
    rendering = observe(sources, Snapshot(live, complete=True)).rendering
    rendering.raise_for_problems()
    rendered = rendering.manifests

    by_uid = {obj["metadata"]["uid"]: ref for ref, obj in live.items()}
    edges = {}
    for ref, manifest in rendered.items():
        ours = owner_references(manifest.obj)
        assert not (ours and ref.kind in HOLDS_DATA)
        assert bool(ours) == ("gitops-gen/owners" in annotations(manifest.obj))
        merged = {each["uid"]: each for each in (*owner_references(live.get(ref, {"metadata": {}})), *ours)}
        assert sum(each["controller"] for each in merged.values()) <= 1
        for each in ours:
            owner = by_uid[each["uid"]]
            assert (owner.kind.name, owner.name) == (each["kind"], each["name"])
            assert owner.namespace in ("", ref.namespace)
        edges[ref] = [by_uid[uid] for uid in merged]
    TopologicalSorter(edges).prepare()


def with_owner(project, *objects, **app):
    owner = thing(API, "Local", "a", metadata={"uid": "1"})
    project.adopt_dump(owner, *objects)
    project.configure(
        apps={"shop": {"owner": {"apiVersion": API, "kind": "Local", "name": "a"}, **app}},
        adopt={"groups": [{"name": "*", "app": "shop"}]},
    )
    return lambda: project.adopt_dump(
        owner, *objects, thing("rbac.authorization.k8s.io/v1", "ClusterRole", "far", None)
    )


def test_references_wait_for_the_uid_and_respect_scope_and_data(offline):
    claims = [thing("v1", "PersistentVolumeClaim", name) for name in ("kept", "listed")]
    observe = with_owner(offline, config_map(), *claims, alsoOwned=[{"name": "listed"}])
    assert "a step is pending" in offline.run("render").stdout
    assert "ownerReferences" not in str(offline.output())
    observe()
    assert {key for key, obj in offline.output().items() if owner_references(obj)} == {
        "ConfigMap/settings",
        "PersistentVolumeClaim/listed",
    }
    assert annotations(offline.output()["ClusterRole/far"]) == {"shop.a.shop/claim": "true"}
    assert annotations(offline.output()["Local/a"])["kustomize.toolkit.fluxcd.io/prune"] == "disabled"


def test_another_owners_reference_survives_unless_it_is_a_second_controller(offline):
    with_owner(offline, config_map())()
    other = reference(thing(API, "Other", "b", metadata={"uid": "9"}), controller=False)
    offline.edit("ConfigMap/settings", lambda obj: obj["metadata"].update(ownerReferences=[other]))
    assert [each["uid"] for each in owner_references(offline.output()["ConfigMap/settings"])] == ["9", "1"]
    offline.write(
        offline.source_of("ConfigMap/settings"),
        config_map(metadata={"ownerReferences": [other | {"controller": True}]}),
    )
    assert "has the controller Other b" in offline.refuses("render")
