"""`helm pull` and `helm upgrade`, which need no cluster."""

import json
import os
import shutil

import pytest

from lab import tools
from tests.helm.releases import WEB, overlay_of, settings, write_chart
from tests.support import container_of

OLD = {"replicas": 1, "logging": {"level": "info"}, "env": {}, "timeout": 5}
NEW = {"replicas": 1, "log": {"level": "info"}, "env": {}, "timeout": 9}
LABELLED = settings().replace("  name:", "  labels: {helm.sh/chart: web-{{ .Chart.Version }}}\n  name:")


@pytest.fixture
def pulled(offline, repository):
    """A project that has committed version 1.0.0 of a chart, of which there are newer ones."""
    repository.publish("1.0.0", OLD, web=WEB, settings=LABELLED, old=settings("old"))
    repository.publish("1.1.0", NEW, web=WEB.replace("value: fast", "value: faster"), settings=LABELLED)
    repository.publish("2.0.0-rc.1", NEW, web=WEB)
    offline.configure(apps={"web": repository.app()})
    assert "Run `gitops-gen helm pull`" in offline.refuses("render")
    assert offline.run("helm", "pull").stdout.startswith("Fetched charts/web-1.0.0.tgz")
    offline.run("render")
    offline.run("commit")
    return offline


def test_an_upgrade_reports_what_it_breaks(pulled, repository):
    container = {"name": "web", "image": "example.com/web:0.9", "env": [{"name": "MODE", "value": "slow"}]}
    spec = {"template": {"spec": {"containers": [container]}}}
    pulled.write("overlays/prod/pin.yaml", {"kind": "Deployment", "metadata": {"name": "web"}, "spec": spec})
    pulled.write("overlays/prod/stale.yaml", settings("old"))
    values = {"logging": {"level": "debug"}, "env": {"FREE": "form"}}
    pulled.configure(apps={"web": repository.app(values=values, patches=["pin.yaml", "stale.yaml"])})
    pulled.write(
        "overlays/prod/overlay.yaml", "# Ours\r\n" + pulled.read("overlays/prod/overlay.yaml").replace("\n", "\r\n")
    )

    assert pulled.run("helm", "upgrade", "prod", "web").stdout.partition("\nmanifests/")[0] == (
        "App web: web 1.0.0 -> 1.1.0\n\n"
        "Your values that the new chart's defaults no longer have:\n"
        "  logging.level\n\n"
        "Patches that no longer match, and were taken off the overlay's list:\n"
        "  overlays/prod/stale.yaml, which is for ConfigMap 'old'\n\n"
        "What does not follow the upgrade:\n"
        "  overlays/prod/pin.yaml pins the image example.com/web:0.9, where the chart has example.com/web:1.1.0\n"
        "  overlays/prod/pin.yaml hides the chart's change to "
        "spec.template.spec.containers[name=web].env[name=MODE].value of Deployment web/web\n\n"
        "Defaults that changed:\n"
        "  timeout: 5 -> 9\n"
        '  log: (none) -> {"level": "info"}\n'
        '  logging: {"level": "info"} -> (none), which your values override\n'
    )
    assert (pulled.root / "overlays/prod/overlay.yaml").read_bytes().startswith(b"# Ours\r\n")
    assert overlay_of(pulled)["apps"]["web"] == repository.app("1.1.0", values=values, patches=["pin.yaml"])
    pulled.run("commit")
    assert pulled.git("ls-files", "charts") == "charts/web-1.1.0.lock\ncharts/web-1.1.0.tgz\n"
    assert "is at web 1.1.0 already" in pulled.run("helm", "upgrade", "prod", "web").stdout


def test_a_review_leads_with_the_versions_and_folds_labels_but_no_restart(pulled):
    pulled.run("helm", "upgrade", "prod", "web")
    text = pulled.run("diff").stdout
    assert text.startswith("Manifests against main: web 1.0.0 -> 1.1.0. 2 to update, 1 to delete. Risks: 1 restart.")
    assert text.endswith("  update ConfigMap web/settings: only the chart's version labels change\n")
    markdown = pulled.run("diff", "--format=markdown").stdout
    assert "**web `1.0.0` `->` `1.1.0`. 2 to update" in markdown
    assert "only the chart's version labels change" in markdown
    document = json.loads(pulled.run("diff", "--format=json").stdout)
    assert document["charts"] == [{"env": "prod", "app": "web", "chart": "web", "before": "1.0.0", "after": "1.1.0"}]
    assert len(document["changes"]) == 3


def test_a_version_that_a_person_has_edited_needs_only_a_pull(pulled, repository):
    pulled.configure(apps={"web": repository.app("2.0.0-rc.1")})
    pulled.run("helm", "pull")
    pulled.run("render")
    assert container_of(pulled.output()["Deployment/web"])["image"] == "example.com/web:2.0.0-rc.1"
    assert "is at web 2.0.0-rc.1 already" in pulled.run("helm", "upgrade", "prod", "web").stdout
    shutil.rmtree(repository.repository.directory)
    assert "Nothing to fetch" in pulled.run("helm", "pull").stdout


def test_an_archive_that_another_environment_uses_stays(pulled):
    pulled.write("overlays/test/overlay.yaml", "extends: ../prod")
    pulled.run("helm", "upgrade", "test", "web")
    assert (
        pulled.read("overlays/test/overlay.yaml")
        == "extends: ../prod\napps:\n  web:\n    helm:\n      version: 1.1.0\n"
    )
    pulled.run("render", "--check")


def test_an_app_can_bring_its_namespace(pulled, repository):
    app = repository.app()
    app["helm"]["createNamespace"] = True
    pulled.configure(apps={"web": app})
    pulled.run("render")
    assert "Namespace/web" in pulled.output()


@pytest.mark.parametrize("command", ["pull", "upgrade"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("down", "cannot read the chart repository"),
        ("digest", "does not have the digest that the index gives it"),
        ("version", "has no version 1.2.0 of web"),
        ("no helm", "cannot run helm"),
    ],
)
def test_a_failed_fetch_says_why_and_changes_no_file(pulled, repository, tmp_path, command, fault, cause):
    served, version, env = repository.repository.directory, "1.1.0", {}
    if fault == "down":
        (served / "index.yaml").unlink()
    elif fault == "digest":
        (served / "web-1.1.0.tgz").write_bytes((served / "web-1.1.0.tgz").read_bytes() + b"\0")
    elif fault == "version":
        version = "1.2.0"
    else:
        (tmp_path / "git").symlink_to(shutil.which("git"))
        env = {"PATH": str(tmp_path)}
    if command == "pull":
        pulled.configure(apps={"web": repository.app(version)})
        assert cause in pulled.refuses("helm", "pull", env=env)
    else:
        assert cause in pulled.refuses("helm", "upgrade", "prod", "web", "--version", version, env=env)


def test_an_archive_that_has_changed_is_refused(pulled, repository):
    archive = pulled.root / "charts/web-1.0.0.tgz"
    shutil.copy(repository.publish("1.0.0", web=WEB + "# replaced\n"), archive)
    assert "does not have the digest that charts/web-1.0.0.lock gives it" in pulled.refuses("render")
    archive.unlink()
    assert "has been replaced since it was first fetched" in pulled.refuses("helm", "pull")


@pytest.mark.parametrize(
    ("helm", "cause"),
    [
        ({"version": "^1.0"}, "is not one exact version"),
        ({"version": 1.0}, "put it in quotes"),
        ({"name": "../web"}, "is not the name of a chart"),
        ({"repo": "https://me:hunter2@charts.example.com"}, "should hold no login"),
        ({"repo": "--help"}, "should be a URL"),
        ({"version": None}, "needs a repo, a name and a version"),
    ],
)
def test_wrong_settings_are_refused_by_line(offline, helm, cause):
    offline.configure(
        apps={"web": {"helm": {"repo": "https://charts.example.com", "name": "web", "version": "1.0.0"} | helm}}
    )
    message = offline.refuses("helm", "pull")
    assert cause in message
    assert "overlay.yaml:" in message
    assert "hunter2" not in message


def test_a_review_leads_with_the_versions_of_a_chart_in_the_project_too(programs, offline):
    offline.configure(apps={"web": {"helm": "../../charts/web"}})
    for version in ("1.0.0", "1.1.0"):
        write_chart(offline.root / "charts/web", version, settings=LABELLED)
        offline.run("render")
        review = offline.run("diff").stdout
        offline.run("commit")
    assert review.startswith("Manifests against main: web 1.0.0 -> 1.1.0. 1 to update.")


def test_helm_3_fetches_and_renders_the_same(pulled, registry):
    output = pulled.files("manifests")
    env = {"PATH": f"{tools.HELM_3}{os.pathsep}{os.environ['PATH']}"}
    shutil.rmtree(pulled.root / "charts")
    pulled.run("helm", "pull", env=env)
    pulled.run("render", env=env)
    assert pulled.files("manifests") == output
    registry.publish("3.0.0", web=WEB)
    pulled.configure(apps={"web": registry.app("3.0.0")})
    assert "Fetched charts/web-3.0.0.tgz" in pulled.run("helm", "pull", env=env).stdout
