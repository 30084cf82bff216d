import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gen.kube.objects import Kind, Ref
from gen.kube.paths import with_value
from gen.model.changes import Change, FieldChange, Note, Review, Risk
from gen.report.review_markdown import LIMIT, as_markdown
from tests.support import Project, codes, config_map, container_of, custom_kind, deployment, key_of, thing

RBAC = "rbac.authorization.k8s.io/v1"


@pytest.fixture
def diff(offline):
    """The changes between two lists of objects. A tuple gives an object its app."""

    def put(objects):
        for path in offline.files("overlays/prod/adopted"):
            (offline.root / path).unlink()
        for number, each in enumerate(objects):
            app, obj = each if isinstance(each, tuple) else ("shop", each)
            offline.write(f"overlays/prod/adopted/{app}/{number}.yaml", obj)
        offline.run("render")

    def run(before, after):
        put(before)
        offline.run("commit")
        offline.git("switch", "--create", "change")
        put(after)
        changes = json.loads(offline.run("diff", "--format=json").stdout)["changes"]
        return {key_of(each): each for each in changes if each["action"] != "adopt" and each["app"] != "sync"}

    return run


def role(*verbs, resources=("pods",)):
    return thing(RBAC, "Role", "a", rules=[{"apiGroups": [""], "resources": list(resources), "verbs": list(verbs)}])


def cluster_role(**rule):
    return thing(RBAC, "ClusterRole", "a", None, rules=[{"verbs": ["get"], **rule}])


def binding(*users):
    return thing(
        RBAC,
        "RoleBinding",
        "a",
        roleRef={"kind": "Role", "name": "a"},
        subjects=[{"kind": "User", "name": each} for each in users],
    )


def claim(size="1Gi"):
    return thing("v1", "PersistentVolumeClaim", "a", spec={"resources": {"requests": {"storage": size}}})


def subscription(**spec):
    return thing("operators.coreos.com/v1alpha1", "Subscription", "a", spec={"channel": "v1", "source": "a", **spec})


def owned(uid="1"):
    return config_map(
        metadata={"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Widget", "name": "a", "uid": uid}]}
    )


def with_pod_labels(**labels):
    return with_value(deployment(), ("spec", "template", "metadata", "labels"), labels)


ACCOUNT = {"kind": "ServiceAccount", "name": "a"}
PODS = {"apiGroups": [""], "resources": ["pods"]}
PINNED = thing("example.com/v1", "Operator", "a", metadata={"annotations": {"gitops-gen/package": "a"}})
WIDGET = thing("example.com/v1", "Widget", "a")
NEW_IMAGE = {"image": "example.com/app:2"}
ENV = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]
# The objects before, a change that raises the risk, and a near miss.
CASES = [
    ("restart", [deployment()], [deployment(container=NEW_IMAGE)], [deployment(replicas=2)]),
    (
        "restart",
        [deployment(container={"env": ENV})],
        [deployment(container={"env": ENV[::-1]})],
        [deployment(container={"env": ENV}, metadata={"labels": {"a": "b"}})],
    ),
    ("immutable", [deployment()], [deployment(selector={"matchLabels": {}})], [deployment(container=NEW_IMAGE)]),
    ("immutable", [claim("2Gi")], [claim("1Gi")], [claim("3Gi")]),
    (
        "immutable",
        [config_map() | {"immutable": True}],
        [config_map(a="b") | {"immutable": True}],
        [config_map(metadata={"labels": {"a": "b"}}) | {"immutable": True}],
    ),
    ("data-loss", [claim(), config_map()], [config_map()], [claim()]),
    ("data-loss", [thing("v1", "Namespace", "shop", None), WIDGET], [WIDGET], [thing("v1", "Namespace", "shop", None)]),
    ("data-loss", [custom_kind("example.com"), WIDGET], [WIDGET], [custom_kind("example.com")]),
    ("data-loss", [WIDGET, owned()], [config_map()], [WIDGET]),
    ("data-loss", [PINNED, WIDGET], [WIDGET], [PINNED]),
    ("invalid", [deployment()], [with_pod_labels(app="other")], [with_pod_labels(app="web", more="1")]),
    (
        "field-removed",
        [deployment(paused=True)],
        [deployment()],
        [deployment(paused=True, strategy={"type": "Recreate"})],
    ),
    ("field-removed", [deployment(replicas=2, revisionHistoryLimit=10)], [deployment()], [deployment(replicas=2)]),
    ("rbac", [role("get")], [role("get", "delete")], [role()]),
    ("rbac", [role("*")], [role("get", resources=["*"])], [role("get", "list")]),
    ("rbac", [cluster_role(nonResourceURLs=["*"])], [cluster_role(**PODS)], [cluster_role(nonResourceURLs=["/a"])]),
    (
        "rbac",
        [cluster_role(**PODS, resourceNames=["*"])],
        [cluster_role(**PODS)],
        [cluster_role(**PODS, resourceNames=["*", "*"])],
    ),
    ("rbac", [binding("a", "b")], [binding("a", "c")], [binding("b")]),
    (
        "rbac",
        [binding() | {"subjects": [ACCOUNT]}],
        [binding() | {"subjects": [ACCOUNT | {"namespace": "other"}]}],
        [binding() | {"subjects": [ACCOUNT | {"namespace": "shop"}]}],
    ),
    ("owner-change", [owned()], [owned("2")], [owned() | {"data": {"mode": "slow"}}]),
    ("channel-change", [subscription()], [subscription(source="b")], [subscription(installPlanApproval="Manual")]),
    (
        "channel-change",
        [subscription(), WIDGET | {"spec": {"channel": "a"}}],
        [subscription(channel="v2"), WIDGET | {"spec": {"channel": "a"}}],
        [subscription(), WIDGET | {"spec": {"channel": "b"}}],
    ),
    ("downgrade", [subscription(channel="v4.0")], [subscription(channel="v3.23")], [subscription(channel="v10.0")]),
    ("unsubscribed", [subscription(), WIDGET], [WIDGET], [subscription()]),
    ("moved", [config_map()], [("other", config_map())], [WIDGET, config_map()]),
]


@pytest.mark.parametrize("is_near_miss", [False, True])
@pytest.mark.parametrize(("code", "before", "raising", "near_miss"), CASES, ids=[case[0] for case in CASES])
def test_a_change_raises_its_risk_and_a_near_miss_does_not(
    diff, offline, code, before, raising, near_miss, is_near_miss
):
    changes = diff(before, near_miss if is_near_miss else raising)
    assert (code in set().union(*map(codes, changes.values()))) != is_near_miss
    offline.run("diff", "--fail-on", code, status=int(not is_near_miss))


@pytest.mark.parametrize(("step", "expected"), [(6, True), (3, False)])
def test_a_retired_uid_that_comes_back_is_data_loss(diff, offline, step, expected):
    previous = {"object": "Widget.example.com/shop/a", "apiVersion": "example.com/v1", "uid": "1"}
    offline.write(
        "overlays/prod/cluster.lock", {"owners": {"shop": {"declaration": "", "previous": previous, "step": step}}}
    )
    assert ("data-loss" in codes(diff([config_map()], [owned()])["ConfigMap/settings"])) == expected


def test_what_means_the_same_is_no_change_and_one_variable_is_one(diff, offline):
    crd = custom_kind("example.com", spec={"type": "object", "properties": {"size": {"type": "integer", "default": 1}}})
    plain = deployment("a", container={"resources": {"limits": {"cpu": "1"}}})
    spelt_out = deployment(
        "a", container={"resources": {"limits": {"cpu": "1000m"}}, "imagePullPolicy": "IfNotPresent"}, replicas=1
    )
    inserted = deployment(container={"env": [{"name": "FIRST", "value": "0"}, *ENV]})
    changes = diff(
        [crd, WIDGET | {"spec": {}}, plain, deployment(container={"env": ENV})],
        [inserted, spelt_out, WIDGET | {"spec": {"size": 1}}, crd],
    )
    assert {key: [field["path"] for field in each["fields"]] for key, each in changes.items()} == {
        "Deployment/web": ["spec.template.spec.containers[name=app].env[name=FIRST]"]
    }
    offline.run("diff", "--exit-code", status=1)


@pytest.mark.parametrize(("old", "new"), [(1, True), (False, 0), ([{"a": 1}], [{"a": True}])])
def test_a_number_that_becomes_a_boolean_is_a_change(diff, offline, old, new):
    [field] = diff([WIDGET | {"spec": {"a": old}}], [WIDGET | {"spec": {"a": new}}])["Widget/a"]["fields"]
    assert json.dumps([field["before"], field["after"]]) == json.dumps([old, new])


def test_a_new_api_version_is_a_change(diff):
    assert diff([WIDGET], [WIDGET | {"apiVersion": "example.com/v2"}])["Widget/a"]["fields"] == [
        {"path": "apiVersion", "before": "example.com/v1", "after": "example.com/v2"}
    ]


def test_text_and_embedded_json_get_a_line_diff(diff, offline):
    lines, settings = "".join(f"line {number}\n" for number in range(30)), dict.fromkeys("abcdefghijklmnop", 1)
    diff(
        [config_map(text=lines, json=json.dumps(settings))],
        [config_map(text=lines.replace("line 15", "new"), json=json.dumps(settings | {"h": 2}))],
    )
    report = offline.run("diff").stdout
    assert "    -   line 15\n    +   new\n" in report
    assert '    -     "h": 1,\n    +     "h": 2,\n' in report
    assert "line 2\n" not in report


def test_that_a_secret_changed_shows_and_its_value_does_not(diff, offline):
    def secret(value):
        return thing("v1", "Secret", "a", data={"key": f"ENC[{value}]"}, sops={"mac": value})

    offline.configure(secrets="sops")
    assert diff([secret("one")], [secret("two")])["Secret/a"]["fields"] == [
        {"path": "data.key", "before": "(hidden)", "after": "(hidden)"}
    ]


def test_the_comment_leads_with_what_matters_among_500_label_changes(diff, offline):
    def many(**labels):
        return [config_map(f"c{number}", metadata={"labels": {"n": str(number), **labels}}) for number in range(500)]

    moved = deployment("api")
    moved["spec"]["selector"]["matchLabels"] = moved["spec"]["template"]["metadata"]["labels"] = {"tier": "api"}
    diff(
        [*many(), deployment(), deployment("api"), claim()],
        [*many(team="shop"), deployment(container=NEW_IMAGE), moved],
    )
    comment = offline.run("diff", "--format=markdown").stdout
    head = "\n".join(comment.splitlines()[:20])
    assert "**data-loss** `PersistentVolumeClaim shop/a`" in head
    assert "**immutable** `Deployment shop/api`" in head
    assert "`example.com/app:1 -> example.com/app:2`" in head
    assert comment.count("metadata.labels.team") == 1
    assert "500 objects" in comment
    assert len(comment) < 3000


def review_of(texts, copies=1):
    refs = [
        (Ref(Kind("", "ConfigMap"), "a", f"{text}{number}"), f"{text}{number}")
        for text in texts
        for number in range(copies)
    ]
    changes = (
        Change(
            "prod",
            "a",
            ref,
            "v1",
            "update",
            (FieldChange(("data", "image"), text, f"{text}\n{text}"),),
            (Risk("rbac", text),),
        )
        for ref, text in refs
    )
    notes = (Note("left-behind", "prod", "a", ref, text, text) for ref, text in refs)
    return Review(texts[0], tuple(changes), tuple(notes), remarks=tuple(texts * copies), unknown=dict(refs))


@pytest.mark.parametrize(("text", "copies"), [("a", 3000), ("é@`" * 9000, 50), ("a\n" * 9000, 50)])
def test_the_comment_always_fits_and_says_what_it_cut(text, copies):
    comment = as_markdown(review_of([text], copies))
    assert len(comment.encode()) <= LIMIT
    assert "cut to fit the comment" in comment
    assert "**rbac**" in comment


@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["`", "```", "\n", "\r", " ", "@someone", "#1", "|", "</details>", "[a](b)", "*a*", "\\", "www.a.com"]
            )
        ).map("".join),
        min_size=1,
        max_size=3,
    )
)
def test_no_text_breaks_out_of_its_place(texts):
    html = MarkdownIt().render(as_markdown(review_of(texts)))
    outside = re.sub(r"<code.*?</code>", "", html, flags=re.DOTALL)
    assert not re.search(r"@|#1|www\.|<a |<em>|`", outside)
    assert outside.count("</details>") == 1


def test_colour_is_for_terminals_that_want_it(diff, offline):
    diff([deployment()], [deployment(container=NEW_IMAGE)])
    assert "\x1b[" not in offline.run("diff").stdout
    assert "\x1b[" in offline.run("diff", color=True).stdout
    assert "\x1b[" not in offline.run("diff", color=True, env={"NO_COLOR": "1"}).stdout


def test_the_base_is_the_merge_base_and_a_shallow_clone_is_told_how_to_get_it(diff, offline, tmp_path):
    diff([deployment()], [deployment(container=NEW_IMAGE)])
    offline.run("commit")
    offline.git("switch", "main")
    offline.edit("Deployment/web", lambda obj: container_of(obj).update(args=["later"]))
    offline.run("commit")
    offline.git("clone", "--depth=1", "--branch=change", offline.root.as_uri(), str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    clone.git(*clone.refuses("diff", "--base", "origin/main").partition("run: git ")[2].split())
    report = clone.run("diff", "--base", "main").stdout
    assert "app:2" in report
    assert "later" not in report
    assert "there is no --output=x" in clone.refuses("diff", "--base=--output=x")


def test_a_long_list_of_new_objects_has_a_line_for_each(diff, offline):
    diff([config_map()], [config_map(), *(config_map(f"map-{number}") for number in range(6))])
    lines = "".join(f"    ConfigMap shop/map-{number}\n" for number in range(6))
    assert f"  create 6 objects\n{lines}" in offline.run("diff").stdout


def test_an_edit_that_was_not_rendered_is_not_passed_off_as_no_difference(offline):
    offline.adopt_dump(config_map("a"))
    offline.run("commit")
    assert "render" not in offline.run("diff").stdout
    source = offline.source_of("ConfigMap/a")
    offline.write(source, with_value(offline.adopted()["ConfigMap/a"], ("data", "mode"), "other"))

    assert "The sources of prod have changes that are not rendered yet" in offline.run("diff").stdout

    offline.run("render")
    assert "render" not in offline.run("diff").stdout


@pytest.mark.parametrize(("addition", "remarks"), [("# A comment.\n", 0), ("{ no YAML\n", 1)])
def test_an_edit_that_changes_no_manifest_gets_a_remark_only_if_it_is_broken(offline, addition, remarks):
    offline.adopt_dump(config_map("a"))
    offline.run("commit")
    source = offline.root / offline.source_of("ConfigMap/a")
    source.write_text(source.read_text() + addition)

    shown = offline.run("diff").stdout

    assert shown.count("gitops-gen render") == shown.count("cannot be rendered") == remarks
