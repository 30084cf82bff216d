"""People's files give the same manifests however an editor has saved them, also after a command has edited them."""

import json
import shutil

import pytest
from ruamel.yaml import YAML

from lab import charts
from tests.fleet.fleets import URL, Fleet, image_of, shop
from tests.helm.releases import WEB, Publisher
from tests.support import container_of

WAYS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "markers": lambda text: f"---\n# Zürich\n---\n{text}\n---\n",
    "loose": lambda text: text.replace("\n", "  \n").rstrip("\n"),
    "json": lambda text: json.dumps(YAML(typ="safe").load(text), indent="\t"),
}


def saved_again(project, directory, save):
    copy = Fleet(shutil.copytree(project.root, directory))
    for path, text in copy.source_texts().items():
        if "/state/" not in path:
            copy.write(path, save(text))
    return copy


def manifests_after(project, *commands):
    for command in commands:
        project.run(*command.split())
    return project.files("manifests")


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    envs = {"dev": shop("shop-dev", tag="1.6", level="debug"), "prod": shop("shop", replicas=5)}
    container_of(envs["prod"]["web"])["workingDir"] = "/srv"
    return Fleet(tmp_path_factory.mktemp("fleet")).start(envs)


@pytest.mark.parametrize("way", WAYS)
def test_adopted_files_and_overlays_are_promoted_copied_and_factored_alike(shops, tmp_path, way):
    commands = ("promote dev prod", "init qa --like prod", "factor", "render")
    clean, other = saved_again(shops, tmp_path / "clean", str), saved_again(shops, tmp_path / way, WAYS[way])
    assert manifests_after(other, *commands) == manifests_after(clean, *commands)
    assert image_of(other.rendered("qa")["Deployment/web"]) == "example.com/web:1.6"


@pytest.fixture(scope="module")
def releases(programs, tmp_path_factory):
    fleet = Fleet(tmp_path_factory.mktemp("fleet"))
    with charts.http_repository(tmp_path_factory.mktemp("repository")) as served:
        repository = Publisher(served, tmp_path_factory)
        for env, version in (("dev", "1.1.0"), ("prod", "1.0.0")):
            repository.publish(version, web=WEB.replace("web:{{ .Chart.Version }}", "web:{{ .Values.tag }}"))
            fleet.write(f"overlays/{env}/web.yaml", f"tag: v{version}\nenv:\n  TEAM: shop\n  SITE: {env}\n")
            apps = {"web": repository.app(version, valuesFiles=["web.yaml"])}
            overlay = {"version": 1, "applier": {"type": "flux"}, "repo": {"url": URL}, "apps": apps}
            fleet.write(f"overlays/{env}/overlay.yaml", overlay)
        fleet.git("init", "--initial-branch=main")
        manifests_after(fleet, "helm pull", "render")
    return fleet


@pytest.mark.parametrize("way", WAYS)
def test_files_of_values_are_promoted_and_factored_alike(releases, tmp_path, way):
    project = saved_again(releases, tmp_path / way, WAYS[way])
    manifests_after(project, "promote dev prod", "factor", "render")
    container = container_of(project.rendered("prod")["Deployment/web"])
    assert container["image"] == "example.com/web:v1.1.0"
    assert {each["name"]: each["value"] for each in container["env"]} == {
        "MODE": "fast",
        "TEAM": "shop",
        "SITE": "prod",
    }
    assert project.load("overlays/_base/values/web.yaml") == {"env": {"TEAM": "shop"}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "tag:\xa0v2\n".encode(),
            "overlays/prod/web.yaml:1: values should be a mapping, and this has a no-break space",
        ),
        ("tag: v2\n".encode("utf-16"), "overlays/prod/web.yaml is not UTF-8"),
    ],
)
def test_a_file_of_values_that_cannot_be_read_is_named_with_the_cause(releases, tmp_path, content, cause):
    project = saved_again(releases, tmp_path / "copy", str)
    (project.root / "overlays/prod/web.yaml").write_bytes(content)
    assert cause in project.refuses("render")


def test_an_emptied_file_of_steps_does_not_start_a_rename_anew(shops, tmp_path):
    project = saved_again(shops, tmp_path / "copy", str)
    (project.root / "overlays/prod/adopted/shop").rename(project.root / "overlays/prod/adopted/store")
    project.configure(apps={"store": {"renamedFrom": "shop"}})
    project.run("render")
    project.write("overlays/prod/state/steps.yaml", "")
    assert "overlays/prod/state/steps.yaml is empty" in project.refuses("render")
