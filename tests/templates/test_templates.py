import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen.kube.kinds import DEPLOYMENT
from gen.kube.strategic_merge import apply_patch, patch_between
from gen.model.documents import TextFile
from gen.render.jinja import Templates
from tests.support import REPOSITORY, config_map, container_of, deployment

CONFIG = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n"
TEXT = st.sampled_from(["no", "1e3", "a: b", "a\nb", "", "{{ a }}", "#", "'\"", "\ue00161\ue002", "<&>"]) | st.text()


def with_template(project, text, spec=None, **app):
    project.write("templates/web/main.yaml.j2", text)
    project.write("templates/web/app.yaml", spec or {})
    project.configure(apps={"shop": {"template": "web", **app}})
    return project


@given(TEXT)
def test_a_value_arrives_as_that_string_wherever_it_is_put(value):
    text = CONFIG + (
        "{% macro m(x) %}{{ x }}{% endmacro %}\n"
        "data:\n  plain: {{ v }}\n  double: \"{{ v }}\"\n  single: '{{ v }}'\n  inside: a{{ v }}b\n"
        "  macro: {{ m(v) }}\n"
        "  block: |\n    a {{ v | indent(4) }}\n  whole: {{ {'k': [v, 1]} }}\n  k{{ v }}: key\n"
    )
    [obj] = Templates({"a.yaml.j2": TextFile("a.yaml.j2", text)}).objects("a.yaml.j2", {"v": value})
    same = dict.fromkeys(("plain", "double", "single", "macro"), value)
    assert obj["data"] == same | {
        "inside": f"a{value}b",
        "block": f"a {value}\n",
        "whole": {"k": [value, 1]},
        f"k{value}": "key",
    }


def test_values_layer_from_the_template_through_the_base_and_the_overlay_to_the_instance(offline):
    offline.write("templates/web/app.yaml", {"values": {"items": dict.fromkeys("abcd", "template")}})
    offline.write("templates/web/instance/a.yaml.j2", CONFIG + "data: {{ instance.values.items }}")
    offline.write(
        "overlays/_base/label.yaml", {"kind": "ConfigMap", "metadata": {"name": "settings", "labels": {"a": "b"}}}
    )
    base = {"template": "web", "values": {"items": dict.fromkeys("bcd", "base")}, "patches": ["label.yaml"]}
    offline.write("overlays/_base/overlay.yaml", {"apps": {"shop": base}})
    own = {
        "values": {"items": dict.fromkeys("cd", "overlay")},
        "instances": {"one": {"values": {"items": {"d": "instance"}}}},
    }
    offline.configure(extends="../_base", apps={"shop": own})
    offline.run("render")
    settings = offline.output()["ConfigMap/settings"]
    assert settings["data"] == {"a": "template", "b": "base", "c": "overlay", "d": "instance"}
    assert (settings["metadata"]["namespace"], settings["metadata"]["labels"]["a"]) == ("one", "b")
    offline.run("commit")
    assert offline.git("status", "--short") == ""

    offline.write("overlays/_base/overlay.yaml", "\nlables: {}")
    assert "overlays/_base/overlay.yaml:2: unknown key lables" in offline.refuses("render")
    offline.write("overlays/_base/overlay.yaml", "extends: ../prod")
    assert "Break the circle" in offline.refuses("render")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n{{ values.typo }}", "templates/web/main.yaml.j2:3: 'typo' is undefined"),
        ("\n{{ [nothing] }}", "main.yaml.j2:2: 'nothing' is undefined"),
        ("\n{% if %}", "main.yaml.j2:2:"),
        ("{{ ''.__class__ }}", "unsafe"),
        ("{{ [1, 2] | random }}", "No filter named 'random'"),
        ("{% include '../../.git/config' %}", "to include"),
        ("{{ 'a' * 10 ** 10 }}", "larger than the limit"),
        (
            "{% for a in range(99999) %}{% for b in range(99999) %}{{ 'text' * 99 }}{% endfor %}{% endfor %}",
            "larger than",
        ),
        ("{% macro a() %}{{ a() }}{% endmacro %}{{ a() }}", "recursion"),
        ("a: [", "the output of templates/web/main.yaml.j2"),
        ("{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: hunter2}}", "is not encrypted"),
    ],
)
def test_a_broken_template_is_named(offline, text, message):
    error = with_template(offline, text).refuses("render")
    assert message in error
    assert "hunter2" not in error


def test_recommended_labels_go_where_they_are_lacking_and_nowhere_else(offline):
    offline.write(
        "templates/web/web.yaml", deployment(namespace=None, metadata={"labels": {"app.kubernetes.io/name": "own"}})
    )
    with_template(offline, "", {"values": {"version": "1.2"}}).run("render")
    web = offline.output()["Deployment/web"]
    wanted = {"name": "own", "instance": "shop", "version": "1.2", "part-of": "web", "managed-by": "gitops-gen"}
    assert web["metadata"]["labels"] == {f"app.kubernetes.io/{key}": value for key, value in wanted.items()} | {
        "gitops-gen/app": "shop"
    }
    assert web["spec"] == deployment()["spec"]


def test_two_sources_for_one_object_are_both_named(offline):
    offline.write("overlays/prod/adopted/other/a.yaml", config_map())
    error = with_template(offline, CONFIG).refuses("render")
    assert "templates/web/main.yaml.j2" in error
    assert "overlays/prod/adopted/other/a.yaml" in error


@pytest.fixture(params=["adopted", "templated"])
def web(request, offline):
    """Sets the patches and images of an app that has one Deployment."""
    obj = deployment(container={"env": [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]})
    offline.write(
        "templates/web/web.yaml" if request.param == "templated" else "overlays/prod/adopted/shop/web.yaml", obj
    )

    def customise(patch=None, target=None, **app):
        offline.write("overlays/prod/patch.yaml", patch or "")
        app |= {"patches": [{"path": "patch.yaml", "target": target}] if patch else []}
        offline.configure(apps={"shop": app | ({"template": "web"} if request.param == "templated" else {})})
        return offline

    return customise


def pod_patch(*containers, name="web"):
    return {
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"template": {"spec": {"containers": containers}}},
    }


def test_patches_and_images_apply_and_explain_says_which(web):
    env = [{"name": "A", "$patch": "delete"}, {"name": "C", "value": "3"}]
    project = web(pod_patch({"name": "app", "env": env}), images=[{"name": "example.com/app", "newTag": "2"}])
    project.run("render")
    container = container_of(project.output()["Deployment/web"])
    assert (container["image"], [each["name"] for each in container["env"]]) == ("example.com/app:2", ["B", "C"])
    explained = project.run("explain", "prod", "deploy/web").stdout
    assert "overlay.yaml:\n  spec.template.spec.containers[name=app].image" in explained
    assert "patch.yaml:\n  spec.template.spec.containers[name=app].env[name=C]" in explained

    web([{"op": "add", "path": "/spec/replicas", "value": 4}], {"kind": "Deployment"}).run("render")
    assert project.output()["Deployment/web"]["spec"]["replicas"] == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"patch": pod_patch(name="typo")}, "patch.yaml:1: the patch matches no object"),
        ({"patch": pod_patch({"name": "typo", "args": ["a"]})}, "has no container typo"),
        ({"patch": pod_patch({"args": ["a"]})}, "needs a name of its own"),
        ({"patch": [{"op": "remove", "path": "/nothing"}]}, "does not say which object"),
        (
            {"patch": [{"op": "remove", "path": "/nothing"}], "target": {"name": "web"}},
            "cannot patch Deployment shop/web",
        ),
        (
            {"patch": [{"op": "replace", "path": "/metadata/name", "value": "b"}], "target": {"name": "web"}},
            "another object",
        ),
        ({"images": [{"name": "typo", "newTag": "2"}]}, "no container has the image typo"),
    ],
)
def test_a_patch_that_does_not_fit_is_an_error(web, arguments, message):
    assert message in web(**arguments).refuses("render")


ENV = (
    st.lists(st.sampled_from("ABCD"), unique=True)
    .flatmap(
        lambda names: st.tuples(
            *(
                st.fixed_dictionaries({"name": st.just(name)}, optional={"value": st.sampled_from("12")})
                for name in names
            )
        )
    )
    .map(list)
)
CONTAINER = st.fixed_dictionaries(
    {},
    optional={
        "env": ENV.filter(bool),
        "args": st.lists(st.just("a")),
        "resources": st.dictionaries(st.just("limits"), st.just({"cpu": 1})),
    },
)


@given(CONTAINER, CONTAINER)
def test_the_patch_between_two_objects_turns_one_into_the_other(one, other):
    old, new = deployment(container=one), deployment(container=other)
    assert apply_patch(DEPLOYMENT, old, patch_between(DEPLOYMENT, old, new)) == new


def test_a_live_change_to_a_patched_field_is_a_conflict(offline):
    offline.adopt_dump(deployment(replicas=2))
    offline.write(
        "overlays/prod/scale.yaml", {"kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 3}}
    )
    offline.configure(apps={"shop": {"patches": ["scale.yaml"]}})
    offline.run("render")
    live, before = offline.output()["Deployment/web"], offline.adopted()
    offline.adopt_dump(live, args=["--refresh"])
    live["spec"]["replicas"] = 5
    assert "set by a patch" in offline.run("adopt", "prod", "--refresh", "--from", offline.dump(live), status=1).stdout
    assert offline.adopted() == before


def test_a_chart_is_rendered_by_helm_unless_it_is_random(programs, offline):
    shutil.copytree(REPOSITORY / "tests/fixtures/chart", offline.root / "charts/blog")
    offline.configure(apps={"blog": {"helm": "../../charts/blog", "values": {"title": "no"}}})
    offline.run("render")
    assert offline.output()["ConfigMap/blog"]["data"] == {"TITLE": "no"}
    assert offline.output()["Service/blog"]["metadata"]["namespace"] == "blog"
    offline.run("commit")
    assert offline.git("status", "--short") == ""
    for source, complaint in {
        "randAlphaNum 9": "ConfigMap blog/settings: data.salt is made up anew each time",
        "now | unixEpoch": "another result each time: ConfigMap settings, data.salt",
    }.items():
        offline.write("charts/blog/templates/more.yaml", CONFIG + f"data:\n  salt: {{{{ {source} | quote }}}}")
        assert complaint in offline.refuses("render")


def test_a_directory_is_built_by_kustomize(programs, offline):
    offline.write("bases/web/web.yaml", deployment(namespace=None))
    offline.write("bases/web/kustomization.yaml", {"resources": ["web.yaml"], "namePrefix": "eu-"})
    offline.configure(apps={"shop": {"kustomize": "../../bases/web"}})
    offline.run("render")
    assert offline.output()["Deployment/eu-web"]["metadata"]["namespace"] == "shop"
    offline.configure(apps={"shop": {"kustomize": "../../.."}})
    assert "outside the project" in offline.refuses("render")
