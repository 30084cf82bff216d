"""An object is either refused as it is loaded, or has every shape that the later stages rely on."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gen import yaml
from gen.adopt import adoption
from gen.adopt.refresh import Refreshed
from gen.adopt.request import Request
from gen.apiserver.defaults import CrdSchemas
from gen.appliers import APPLIERS
from gen.clean.cleaner import Cleaner
from gen.errors import InputError
from gen.kube.kinds import CLUSTER_SCOPED
from gen.kube.objects import Kind, Ref
from gen.kube.paths import leaves, with_value
from gen.kube.shapes import check_object
from gen.model.app import AppSpec
from gen.model.changes import Change, Review
from gen.model.documents import Document, TextFile, load_objects
from gen.model.layout import SYNC_TEMPLATE
from gen.model.overlay import Overlay
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources, Template
from gen.render import pipeline
from gen.render.validation import validate
from gen.repo import shipped
from gen.report.review_text import as_text
from gen.review.next_sync import NextSync, predict
from gen.review.revisions import changes_between, words_to_search
from gen.review.two_revisions import Revisions
from lab import shop
from tests.support import REPOSITORY, config_map, container_of, custom_kind, deployment, thing

SYNC_TEMPLATES = shipped.template_files(SYNC_TEMPLATE)
WRONG_VALUES = [None, 1, True, "a", [1], [None], [[]], [{}], {"a": 1}, {"a": [1]}]
ODLM = "operator.ibm.com/v1alpha1"
LIST = {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
SCHEMA = {
    "type": "object",
    "required": ["size"],
    "properties": {
        "size": {"type": "integer", "default": 1, "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
        "ports": LIST | {"items": {"type": "object", "properties": {"name": {"type": "string"}}}},
        "tags": {"type": "object", "additionalProperties": {"type": "string", "oneOf": [{"type": "string"}]}},
    },
}
ENTRY = {"name": "db", "packageName": "db", "channel": "v1", "sourceName": "a", "sourceNamespace": "b"}
ENTRY |= {"namespace": "shop", "fallbackChannels": ["v0"], "targetNamespaces": ["shop"], "configName": "db"}
ASKED = {"registry": "common", "registryNamespace": "shop", "operands": [{"name": "db"}]}
# These need each other, so every case has all of them.
RELATED = [
    custom_kind("example.com", spec=SCHEMA),
    thing("example.com/v1", "Widget", "a", spec={"size": 2, "ports": [{"name": "a"}], "tags": {"a": "b"}}),
    thing(ODLM, "OperandRegistry", "common", spec={"operators": [ENTRY]}),
    thing(ODLM, "OperandRequest", "app", spec={"requests": [ASKED]}),
]


def samples():
    sparse = yaml.load((REPOSITORY / "tests/fixtures/sparse.yaml").read_text(), "sparse.yaml")["objects"]
    for obj in sparse:
        metadata = {"name": "sparse", "namespace": "shop", **obj.get("metadata", {})}
        if Kind.of(obj) in CLUSTER_SCOPED:
            del metadata["namespace"]
        yield obj | {"metadata": metadata}
    yield from load_objects(shop.DUMP.read_text(), "dump.yaml")
    yield from RELATED
    yield thing("batch/v1", "Job", "done", status={"conditions": [{"type": "Complete", "status": "True"}]})
    yield thing("v1", "ServiceAccount", "old", secrets=[{"name": "old-token-abcde"}])


def fields_of(obj):
    """Return the path of every field and list element, but for those inside managedFields."""
    paths = {path[:length]: None for path, _ in leaves(obj) for length in range(1, len(path) + 1)}
    return [path for path in paths if path[:2] != ("metadata", "managedFields")]


CASES = [(obj, path) for obj in samples() for path in fields_of(obj)]


def sources_with(objects, applier="flux"):
    apps = {"shop": {"generators": ["odlm"]}}
    overlay = Overlay.model_validate({"version": 1, "applier": {"type": applier}, "apps": apps})
    return Sources("prod", overlay, SYNC_TEMPLATES, adopted=tuple(Document("shop", "file", obj) for obj in objects))


def beside_related(obj):
    return {Ref.of(each): each for each in (*RELATED, obj)}


def adopt(sources, live):
    snapshot = Snapshot(beside_related(live), complete=True)
    choice = adoption.choose(sources, pipeline.render(sources), snapshot, Request())
    adoption.settle(choice, choice.selection.taken, Refreshed())


def adopt_onto_template(written, live):
    """Adopt a live object as the component of a template that has its own version of it."""
    component = {"kind": str(Kind.of(written)), "name": Ref.of(written).name, "match": {"image": "web"}}
    files = {"a.yaml": TextFile("a.yaml", yaml.dump(written))}
    template = Template(AppSpec.model_validate({"components": {"a": component}}), files)
    overlay = Overlay.model_validate({"version": 1, "applier": {"type": "flux"}, "apps": {"shop": {"template": "a"}}})
    adopt(Sources("prod", overlay, SYNC_TEMPLATES, templates={"a": template}, overlay_text="version: 1\n"), live)


def plan(written, live):
    sources = sources_with(beside_related(written).values())
    rendering = pipeline.render(sources)
    snapshot = Snapshot(beside_related(live), complete=True)
    sync = NextSync(sources=sources, rendering=rendering, snapshot=snapshot, cleaner=Cleaner(snapshot), own_apps=())
    as_text(predict(sync), lambda text, _: text)
    validate(sources, rendering.manifests)


def diff(old, new):
    before, after = ({Ref.of(obj): Document("shop", "file", obj)} if obj else {} for obj in (old, new))
    related = {Ref.of(obj): Document("shop", "file", obj) for obj in RELATED}
    words_to_search(before, after)
    for applier in APPLIERS.values():
        revisions = Revisions(
            env="prod",
            applier=applier,
            before=before,
            after=after,
            unchanged={ref: document for ref, document in related.items() if ref not in before | after},
            schemas=CrdSchemas(RELATED),
            dependents=(),
            retired_uids=(),
            held={},
        )
        found = changes_between(revisions)
        as_text(Review("", tuple(each for each in found if isinstance(each, Change))), lambda text, _: text)
        if new:
            applier.spell_out_defaults(new)


def stages(good, odd):
    yield lambda: adopt(sources_with([]), odd)
    for one, other in ((good, odd), (odd, good)):
        yield lambda one=one, other=other: adopt_onto_template(one, other)
        yield lambda one=one, other=other: plan(one, other)
        yield lambda one=one, other=other: diff(one, other)
    yield lambda: diff(None, odd)
    yield lambda: diff(odd, None)


@settings(max_examples=40)
@given(st.integers(0, len(CASES) - 1), st.sampled_from(WRONG_VALUES))
def test_no_wrong_shape_gets_past_loading_to_break_a_later_stage(case, value):
    good, path = CASES[case]
    odd = with_value(good, path, value)
    try:
        check_object(odd, "file")
    except InputError as error:
        assert error.problem.startswith("file: ")
        return
    for stage in stages(good, odd):
        with suppress(InputError):  # any other exception is our own bug
            stage()


def test_every_real_object_has_its_shape(public_data):
    paths = [*public_data.glob("installs/*/*.yaml"), *public_data.glob("crds/*/*.yaml")]
    assert sum(len(load_objects(path.read_text(), path.name)) for path in paths) > 300


@pytest.mark.parametrize(
    ("obj", "problem"),
    [
        (
            deployment(container={"env": 1}),
            "Deployment shop/web: spec.template.spec.containers[0].env should be a list",
        ),
        (deployment(container={"env": [None]}), "containers[0].env[0] should be a mapping"),
        (deployment() | {"spec": [1]}, "Deployment shop/web: spec should be a mapping"),
        (deployment(selector={"matchLabels": {"tier": 1}}), "spec.selector.matchLabels.tier should be text"),
    ],
)
def test_a_wrong_shape_is_named_with_its_file_object_and_field(offline, obj, problem):
    assert problem in offline.refuses("adopt", "prod", "--from", offline.dump(obj))
    offline.write("overlays/prod/adopted/shop/web.yaml", obj)
    error = offline.refuses("render")
    assert error.startswith("error: overlays/prod/adopted/shop/web.yaml:1: ")
    assert problem in error


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"spec": {"template": 1}}, "patch.yaml:1, applied to Deployment shop/web"),
        ({"spec": {"template": {"spec": {"$setElementOrder/containers": ["app"]}}}}, "should be a list of mappings"),
    ],
)
def test_a_patch_cannot_give_an_object_a_wrong_shape(offline, change, problem):
    offline.write("overlays/prod/adopted/shop/web.yaml", deployment())
    offline.write("overlays/prod/patch.yaml", {"kind": "Deployment", "metadata": {"name": "web"}} | change)
    offline.configure(apps={"shop": {"patches": ["patch.yaml"]}})
    assert problem in offline.refuses("render")


def test_the_commit_that_mends_a_wrong_shape_can_be_reviewed(offline):
    offline.adopt_dump(deployment(), config_map())
    output = "manifests/prod/apps/shop/deployment_web.yaml"
    offline.write(output, offline.read(output) + "        env: 1\n")
    offline.git("add", ".")
    offline.git("commit", "--message=as an older release rendered it")
    offline.edit("Deployment/web", lambda obj: container_of(obj).update(env=[{"name": "A"}]))
    assert "env[name=A]" in offline.run("diff").stdout
