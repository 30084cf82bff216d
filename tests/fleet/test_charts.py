"""Releases of one chart share their values, and are compared and promoted by their versions."""

import pytest

from lab import charts
from tests.fleet.fleets import URL, image_of
from tests.helm.releases import WEB, Publisher

TEMPLATE = WEB.replace(
    "{{ .Chart.Version }}\n        envFrom", "{{ .Values.image.tag | default .Chart.Version }}\n        envFrom"
)
DEFAULTS = {"replicas": 1, "image": {"tag": ""}}


@pytest.fixture
def releases(fleet, programs, tmp_path_factory):
    """Three environments with one chart. The repository has gone by the time of the test."""
    with charts.http_repository(tmp_path_factory.mktemp("repository")) as served:
        repository = Publisher(served, tmp_path_factory)
        for version in ("1.0.0", "1.1.0"):
            repository.publish(version, DEFAULTS, web=TEMPLATE)
        for env, version, replicas in (("dev", "1.1.0", 2), ("staging", "1.0.0", 2), ("prod", "1.0.0", 5)):
            values = {
                "replicas": replicas,
                "env": {"ZONE": "north", "ONLY": "x"} if env == "dev" else {"ZONE": "north"},
            }
            apps = {"web": repository.app(version, values=values)}
            overlay = {"version": 1, "applier": {"type": "flux"}, "repo": {"url": URL}, "apps": apps}
            fleet.write(f"overlays/{env}/overlay.yaml", overlay)
        fleet.run("helm", "pull")
    fleet.git("init", "--initial-branch=main")
    fleet.run("render")
    fleet.run("commit")
    return fleet


def test_common_values_move_to_one_file_and_versions_stay(releases):
    for env in ("dev", "staging", "prod"):
        releases.replace(f"overlays/{env}/overlay.yaml", "    values:\n", "    values:\n      image: {tag: '7'}\n")
    releases.replace("overlays/prod/overlay.yaml", "ZONE: north", "ZONE: north  # by law")
    releases.factor()
    assert releases.load("overlays/_base/values/web.yaml") == {"replicas": 2, "env": {"ZONE": "north"}}
    assert "ZONE: north  # by law" in releases.read("overlays/_base/values/web.yaml")
    prod = releases.settings("prod", "web")
    assert (prod["helm"]["version"], prod["values"]) == ("1.0.0", {"image": {"tag": "7"}, "replicas": 5})
    assert "Nothing to factor" in releases.factor()
    releases.run("commit")
    explained = releases.run("explain", "staging", "Deployment/web").stdout
    assert "Set by value replicas in overlays/_base/values/web.yaml:\n  spec.replicas\n" in explained


def test_a_release_that_lacks_a_common_value_joins_without_gaining_it(releases):
    releases.factor("dev", "staging")
    releases.replace("overlays/prod/overlay.yaml", "      replicas: 5\n", "")
    releases.factor()
    assert releases.load("overlays/_base/values/web.yaml") == {"env": {"ZONE": "north"}}
    assert "values" not in releases.settings("prod", "web")


def test_a_chart_version_is_compared_and_promoted_without_its_values(releases):
    first = releases.compare("dev", "prod")["versions"][0]
    assert (first["subject"], first["values"]) == ("Chart", {"dev": "1.1.0", "prod": "1.0.0"})
    assert "web: chart web: 1.0.0 -> 1.1.0" in releases.run("promote", "dev", "prod").stdout
    assert releases.changed_lines("overlays/prod/overlay.yaml") == ["-version: 1.0.0", "+version: 1.1.0"]
    assert image_of(releases.rendered("prod")["Deployment/web"]) == "example.com/web:1.1.0"
    releases.run("render", "--check")
    releases.run("promote", "dev", "staging")
    assert list(releases.files("charts")) == [path for path in releases.files("charts") if "1.1.0" in path]


def test_a_tag_is_promoted_into_the_charts_own_value(releases):
    releases.replace("overlays/staging/overlay.yaml", "    values:\n", "    values:\n      image: {tag: '7.1'}\n")
    releases.run("promote", "staging", "prod")
    assert releases.settings("prod", "web")["values"]["image"] == {"tag": "7.1"}


def test_values_in_files_are_shared_too_and_a_releases_own_file_stays_on_top(releases):
    for env in ("dev", "staging", "prod"):
        releases.write(
            f"overlays/{env}/web.yaml", f"podAnnotations:\n  team: shop  # who to call\n  site: {env}\nreplicas: 9\n"
        )
        releases.replace(f"overlays/{env}/overlay.yaml", "    values:\n", "    valuesFiles: [web.yaml]\n    values:\n")
    releases.factor()
    assert "team: shop  # who to call" in releases.read("overlays/_base/values/web.yaml")
    assert releases.load("overlays/dev/web.yaml") == {"podAnnotations": {"site": "dev"}}
    releases.append("overlays/dev/web.yaml", "replicas: 7\n")
    releases.run("render")
    assert releases.rendered("dev")["Deployment/web"]["spec"]["replicas"] == 7


def test_a_charts_checksums_are_not_compared_and_other_hashes_are(releases):
    for env, digit in (("staging", "1"), ("prod", "2")):
        marks = f"{{checksum/config: a{digit * 63}, git-sha: b{digit * 39}}}"
        releases.replace(
            f"overlays/{env}/overlay.yaml", "    values:\n", f"    values:\n      podAnnotations: {marks}\n"
        )
    fields = {row["field"] for row in releases.compare("staging", "prod")["fields"]}
    assert fields == {"spec.replicas", "spec.template.metadata.annotations.git-sha"}
