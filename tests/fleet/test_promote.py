"""`promote` copies versions and nothing else, to wherever the target keeps them."""

import pytest

from tests.fleet.fleets import image_of, shop, three_shops
from tests.support import container_of, deployment

DIGEST = "sha256:" + "a" * 64


def web(image, name="web"):
    return deployment(name, container={"image": image})


def test_an_adopted_file_gets_the_tag_and_keeps_its_comments(shops):
    path = "overlays/prod/adopted/shop/deployment_web.yaml"
    shops.replace(path, "web:1.4", "web:1.4  # ask before a change")
    shops.run("render")
    shops.run("commit")
    report = shops.run("promote", "staging", "prod").stdout
    assert "shop: Deployment shop/web, container app: 1.4 -> 1.5\n    from Deployment shop-staging/web" in report
    assert f"    in {path}\n" in report
    assert shops.changed_lines("overlays") == [
        "-image: example.com/web:1.4  # ask before a change",
        "+image: example.com/web:1.5  # ask before a change",
    ]
    assert "Nothing to promote" in shops.run("promote", "staging", "prod").stdout
    shops.run("render", "--check")


def test_after_factor_only_one_value_changes(factored):
    assert "in value web.tag in overlays/prod/overlay.yaml" in factored.run("promote", "dev", "prod").stdout
    assert factored.changed_lines("overlays", "templates") == ['-tag: "1.4"', '+tag: "1.6"']
    assert [line for line in factored.changed_lines("manifests") if "gitops-gen/revision" not in line] == [
        "-image: example.com/web:1.4",
        "+image: example.com/web:1.6",
    ]


def test_a_digest_is_copied_and_the_registry_is_not(fleet):
    fleet.start({"dev": [web(f"dev.example.com/web:2@{DIGEST}")], "prod": [web("mirror.example.com:5000/a/web:1")]})
    fleet.factor()
    fleet.run("promote", "dev", "prod")
    assert image_of(fleet.rendered("prod")["Deployment/web"]) == f"mirror.example.com:5000/a/web:2@{DIGEST}"
    assert fleet.settings("prod", "shop").keys() == {"template", "values"}


def test_an_override_is_changed_where_it_is(shops):
    shops.append("overlays/prod/overlay.yaml", f"images:\n- name: example.com/web  # pinned\n  digest: {DIGEST}\n")
    shops.run("promote", "staging", "prod")
    assert shops.read("overlays/prod/overlay.yaml").endswith('- name: example.com/web  # pinned\n  newTag: "1.5"\n')
    assert image_of(shops.rendered("prod")["Deployment/web"]) == "example.com/web:1.5"


def test_a_patch_that_holds_the_image_is_changed(shops):
    operation = {"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "example.com/web:1.3"}
    shops.write("overlays/prod/pin.yaml", [operation])
    shops.append(
        "overlays/prod/overlay.yaml", "apps: {shop: {patches: [{path: pin.yaml, target: {kind: Deployment}}]}}\n"
    )
    shops.run("promote", "staging", "prod")
    assert shops.load("overlays/prod/pin.yaml") == [operation | {"value": "example.com/web:1.5"}]


def test_an_image_that_the_template_spells_out_gets_an_override(fleet):
    fleet.start({env: [web("example.com/web:1")] for env in ("dev", "staging", "prod")}).factor()
    fleet.append("overlays/dev/overlay.yaml", "images: [{name: example.com/web, newTag: '2'}]\n")
    template = fleet.files("templates")
    fleet.run("promote", "dev", "staging")
    assert fleet.settings("staging", "shop")["images"] == [{"name": "example.com/web", "newTag": "2"}]
    assert fleet.files("templates") == template


def test_a_shared_value_does_not_carry_another_image_along(fleet):
    fleet.start(
        {
            env: [web(f"example.com/web:{tag}"), web(f"example.com/job:{tag}", "job")]
            for env, tag in (("dev", "1.2"), ("prod", "1.1"))
        }
    )
    fleet.factor()
    assert fleet.settings("dev", "shop")["values"] == {"tag": "1.2"}
    fleet.append("overlays/dev/overlay.yaml", "images: [{name: example.com/job, newTag: '1.1'}]\n")
    fleet.run("promote", "dev", "prod")
    assert [image_of(obj) for obj in fleet.rendered("prod").values()] == ["example.com/job:1.1", "example.com/web:1.2"]


def test_what_belongs_to_an_environment_is_left_and_named(fleet):
    dev = [web("example.com/web:2-dev"), web("example.com/api-debug:2", "api"), web("example.com/job:2", "job")]
    prod = [web("example.com/web:1"), web("example.com/api:1", "api"), web("example.com/job:1", "job")]
    prod += [web("example.com/job:1", "nightly"), web("example.com/job:0", "legacy")]
    report = fleet.start({"dev": dev, "prod": prod}).run("promote", "dev", "prod").stdout
    assert {key: image_of(obj).rpartition("/")[2] for key, obj in fleet.rendered("prod").items()} == {
        "Deployment/api": "api:1",
        "Deployment/job": "job:2",
        "Deployment/legacy": "job:0",
        "Deployment/nightly": "job:2",
        "Deployment/web": "web:1",
    }
    for reason in (
        "the tag 2-dev has the name of dev",
        "dev has another image",
        "legacy, container app: dev has no such",
    ):
        assert reason in report


def test_app_narrows_a_promotion(fleet):
    envs = {
        env: [*shop("shop", tag=tag).values(), *shop("blog", tag=tag).values()] for env, tag in (("a", "2"), ("b", "1"))
    }
    fleet.start(envs).run("promote", "a", "b", "--app", "blog")
    assert {path.split("/")[3] for path in fleet.git("diff", "--name-only").split()} == {"blog"}
    assert "cannot be promoted to itself" in fleet.refuses("promote", "a", "a")


def test_a_container_that_a_patch_adds_is_promoted_in_that_patch(fleet):
    envs = three_shops()
    envs["qa"] = shop("shop-qa")
    for env, tag in (("staging", 2), ("prod", 1)):
        envs[env]["web"]["spec"]["template"]["spec"]["containers"].append({"name": "proxy", "image": f"proxy:{tag}"})
        container_of(envs[env]["web"])["image"] = "example.com/web:1.4"
    fleet.start(envs).factor()
    fleet.run("commit")
    fleet.run("promote", "staging", "prod")
    assert fleet.changed_lines("overlays") == ["-image: proxy:1", "+image: proxy:2"]


def test_a_file_that_environments_share_through_a_link_is_neither_edited_nor_moved(fleet):
    fleet.start({env: [web(f"example.com/web:{tag}")] for env, tag in (("dev", 2), ("eu", 1), ("us", 1))})
    link = fleet.root / "overlays/us/adopted/shop/deployment_web.yaml"
    link.unlink()
    link.symlink_to("../../../eu/adopted/shop/deployment_web.yaml")
    fleet.run("promote", "dev", "us")
    assert "a symbolic link leads to its file" in fleet.factor()
    assert [image_of(fleet.rendered(env)["Deployment/web"])[-1] for env in ("eu", "us")] == ["1", "2"]


@pytest.mark.parametrize(
    ("source", "target", "is_promoted"),
    [
        ("bitnami/redis:2", "redis:1", False),
        ("example.com/billing/api:2", "example.com/search/api:1", False),
        ("redis:2", "mirror.example.com/bitnami/redis:1", False),
        ("example.com/web:2-arm64", "example.com/web:1-amd64", False),
        ("example.com/web:2", "example.com/web:1-prod", False),
        ("redis:2", "docker.io/library/redis:1", True),
        ("redis:2", "mirror.example.com/hub/library/redis:1", True),
        ("quay.io/team/api:2", "mirror.example.com/quay/team/api:1", True),
        ("gcr.io/acme-dev/web:2", "eu.gcr.io/acme-prod/web:1", True),
    ],
)
def test_a_tag_goes_only_to_the_same_image(fleet, source, target, is_promoted):
    report = fleet.start({"dev": [web(source)], "prod": [web(target)]}).run("promote", "dev", "prod").stdout
    assert image_of(fleet.rendered("prod")["Deployment/web"]) == (target[:-1] + "2" if is_promoted else target)
    assert ("Not promoted:" in report) != is_promoted


def test_the_user_can_say_that_two_images_are_one_and_the_source_is_named(fleet):
    theirs = deployment("web", "store", container={"image": "gcr.io/p-1/web:2"})
    fleet.start({"dev": [theirs], "prod": [web("gcr.io/p-2/web:1")]})
    fleet.append("overlays/prod/overlay.yaml", "sameAs: {gcr.io/p-2/web: gcr.io/p-1/web}\n")
    assert "1 -> 2\n    from Deployment store/web, container app\n" in fleet.run("promote", "dev", "prod").stdout


def test_factor_ties_only_versions_to_a_tag_and_promote_names_them(fleet):
    def release(tag):
        variables = {"APP_VERSION": tag, "MIN_CLIENT": tag, "BUCKET": f"s3://data-{tag}"}
        env = [{"name": name, "value": value} for name, value in variables.items()]
        return [deployment(container={"image": f"example.com/web:{tag}", "env": env})]

    fleet.start({"dev": release("2.4.0"), "prod": release("2.3.0")}).factor()
    report = fleet.run("promote", "dev", "prod").stdout
    variables = container_of(fleet.rendered("prod")["Deployment/web"])["env"]
    assert [each["value"] for each in variables] == ["2.4.0", "2.3.0", "s3://data-2.3.0"]
    assert (
        "also change:\n  Deployment shop/web: spec.template.spec.containers[name=app].env[name=APP_VERSION]" in report
    )
