"""An app never records a version that its images do not have."""

import pytest

from gen import yaml
from tests.support import config_map, container_of, deployment
from tests.vendors.files import as_text, configure_app

DIGEST = f"example.com/web@sha256:{1:064}"
VERSION = "app.kubernetes.io/version"
PATCH = "overlays/prod/patches/shop/deployment_web.yaml"


def web(image, version="1.0", proxy="example.com/proxy:7"):
    obj = deployment(metadata={"labels": {"release": version}}, container={"image": image})
    obj["spec"]["template"]["spec"]["containers"].append({"name": "proxy", "image": proxy})
    return obj


@pytest.fixture
def shop(offline):
    component = {"kind": "Deployment", "name": "web", "lift": {"version": "metadata.labels.release"}}
    spec = {"values": {"version": "1.0"}, "components": {"web": component}, "upgrades": {"2.0": "1.0", "3.0": "2.0"}}
    offline.write("templates/shop/app.yaml", spec)
    text = as_text([web("example.com/web:VERSION", "VERSION"), config_map()])
    offline.write("templates/shop/web.yaml.j2", text.replace("VERSION", "{{ values.version }}"))
    configure_app(offline, "shop", template="shop")
    return offline


def versions_in(project):
    return {obj["metadata"]["labels"].get(VERSION) for key, obj in project.output().items() if "components" not in key}


def observe_synced(project):
    project.run("observe", "prod", "--complete", "--from", project.dump(*project.output().values()))
    return yaml.load(project.read("overlays/prod/cluster.lock"), "lock")["apps"]["shop"]["version"]


@pytest.mark.parametrize("image", [DIGEST, "mirror.example.com/web:1.0"])
def test_an_upgrade_is_refused_until_the_patch_lets_the_image_go(shop, image):
    shop.adopt_dump(web(image), args=["--complete"])
    assert versions_in(shop) == {"1.0"}
    synced = shop.dump(*shop.output().values())
    configure_app(shop, "shop", values={"version": "2.0"})
    message = f"{PATCH} holds {image}, of version 1.0, where 2.0 has example.com/web:2.0"
    assert message in shop.refuses("render")
    assert message in shop.refuses("observe", "prod", "--complete", "--from", synced)

    shop.write(PATCH, shop.read(PATCH).replace(image, f"example.com/web@sha256:{2:064}"))
    shop.run("render")
    assert versions_in(shop) == {"2.0"}
    assert observe_synced(shop) == "2.0"


def test_a_lock_that_does_not_know_the_held_image_learns_its_version_from_the_cluster(shop):
    shop.adopt_dump(web(DIGEST), args=["--complete"])
    synced = shop.dump(*shop.output().values())
    (shop.root / "overlays/prod/cluster.lock").unlink()
    configure_app(shop, "shop", values={"version": "2.0"})
    assert "of version 1.0, where 2.0 has" in shop.refuses("observe", "prod", "--complete", "--from", synced)


def test_an_image_that_is_kept_on_purpose_keeps_the_version_out_of_the_labels_and_the_lock(shop):
    shop.adopt_dump(web(DIGEST), args=["--complete"])
    configure_app(shop, "shop", values={"version": "2.0"}, keepImages=["example.com/web"])
    shop.run("render")
    assert container_of(shop.output()["Deployment/web"])["image"] == DIGEST
    assert versions_in(shop) == {None}
    assert observe_synced(shop) == "1.0"


def test_an_override_is_held_too_unless_it_only_names_a_mirror(shop):
    configure_app(shop, "shop", images=[{"name": "example.com/web", "digest": f"sha256:{1:064}"}])
    shop.adopt_dump(web("example.com/web:1.0"), args=["--complete"])
    configure_app(shop, "shop", values={"version": "2.0"})
    assert f"overlays/prod/overlay.yaml holds {DIGEST}" in shop.refuses("render")
    configure_app(shop, "shop", images=[{"name": "example.com/web", "newName": "mirror.example.com/web"}])
    shop.run("render")
    assert versions_in(shop) == {"2.0"}


def test_an_image_that_the_version_does_not_move_may_stay_held(shop):
    shop.adopt_dump(web("example.com/web:1.0", proxy="example.com/proxy:8"), args=["--complete"])
    configure_app(shop, "shop", values={"version": "2.0"})
    shop.run("render")
    assert versions_in(shop) == {"2.0"}
    assert observe_synced(shop) == "2.0"


@pytest.mark.parametrize(("tag", "label"), [("0.9", None), ("11.0", None), ("1.0-hotfix", "1.0"), ("v1.0.3", "1.0")])
def test_a_tag_of_another_version_takes_the_label_off(shop, tag, label):
    shop.adopt_dump(web(f"example.com/web:{tag}"), args=["--complete"])
    assert versions_in(shop) == {label}


def test_a_pin_is_remembered_through_the_version_that_it_equals(shop):
    report = shop.adopt_dump(web("example.com/web:2.0"), args=["--complete"])
    assert "Its tag is not of version 1.0" in report.stderr
    configure_app(shop, "shop", values={"version": "2.0"})
    shop.run("render")
    assert observe_synced(shop) == "2.0"
    configure_app(shop, "shop", values={"version": "3.0"})
    assert "holds example.com/web:2.0, of version 2.0" in shop.refuses("render")
