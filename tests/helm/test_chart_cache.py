"""The cache of rendered charts: what it saves, and that it never decides the output."""

import json
import os
import shutil
import tarfile

import pytest

from lab import tools
from tests.helm.releases import SECRET, SECRET_CHECKSUM, WEB, WEBHOOK, hook, settings


def entries(project, text):
    """Return the files of the cache that have a text."""
    return [path for path in (project.root / ".gitops-gen/cache").iterdir() if text.encode() in path.read_bytes()]


def data_of(project):
    return project.output()["ConfigMap/settings"]["data"]


def test_only_the_charts_whose_input_has_changed_run_again(chart, offline, helm_runs, monkeypatch):
    chart(settings=settings(number="{{ .Values.number | quote }}"))
    apps = {f"app-{number}": {"helm": "../../charts/web", "values": {"number": number}} for number in range(4)}
    offline.configure(apps=apps)
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("render sleeps"))

    def runs():
        offline.run("render")
        return helm_runs()

    assert (runs(), runs()) == (8, 0)
    apps["app-3"]["values"]["number"] = 33
    offline.configure(apps=apps)
    assert runs() == 2
    assert offline.output()["ConfigMap/app-3/settings"]["data"] == {"number": "33"}
    offline.write("charts/web/values.yaml", "other: 1")
    assert runs() == 8


def test_the_output_follows_all_that_a_chart_can_see(chart, offline, helm_runs, tmp_path):
    seen = {
        "value": ".Values.value | toJson",
        "release": ".Release.Name",
        "namespace": ".Release.Namespace",
        "cluster": ".Capabilities.KubeVersion.Version",
        "api": '.Capabilities.APIVersions.Has "example.com/v1"',
        "helm": ".Capabilities.HelmVersion.Version | trunc 2",
    }
    chart(
        {"values": {"value": 1}}, settings=settings(**{key: f"{{{{ {each} | quote }}}}" for key, each in seen.items()})
    )

    def rendered(key, **app):
        offline.configure(apps={"web": app})
        offline.run("render")
        return data_of(offline)[key]

    def observe(version, *apis):
        capabilities = {"version": 1, "kubeVersion": version, "apiVersions": apis}
        offline.write("overlays/prod/state/capabilities.json", json.dumps(capabilities))

    app = {"helm": "../../charts/web"}
    assert [rendered("value", **app, values={"value": value}) for value in (1, True, "1")] == ["1", "true", '"1"']
    app["namespace"] = "shop"
    assert rendered("namespace", **app) == "shop"
    app["helm"] = {"chart": "../../charts/web", "releaseName": "other"}
    assert rendered("release", **app) == "other"
    observe("v1.30.0")
    assert rendered("cluster", **app) == "v1.30.0"
    observe("v1.30.0", "example.com/v1")
    assert (rendered("api", **app), data_of(offline)["helm"]) == ("true", "v4")
    (tmp_path / "real-helm").unlink()  # as a version manager does, whose script stays the same
    (tmp_path / "real-helm").symlink_to(tools.HELM_3 / "helm")
    assert rendered("helm", **app) == "v3"


def test_another_helm_on_the_path_runs_the_chart_again(chart, offline):
    chart(settings=settings(helm="{{ .Capabilities.HelmVersion.Version | trunc 2 }}"))
    offline.run("render")
    offline.run("render", env={"PATH": f"{tools.HELM_3}{os.pathsep}{os.environ['PATH']}"})
    assert data_of(offline) == {"helm": "v3"}


def test_an_archive_is_unpacked_only_when_it_has_changed(chart, offline, monkeypatch):
    def pack(mode):
        chart({"helm": "../../charts/web.tgz"}, settings=settings(mode=mode))
        with tarfile.open(offline.root / "charts/web.tgz", "w:gz") as archive:
            archive.add(offline.root / "charts/web", "web")

    for mode in ("slow", "fast"):
        pack(mode)
        offline.run("render")
    monkeypatch.setattr("tarfile.open", lambda *_, **__: pytest.fail("render unpacks the archive"))
    shutil.rmtree(offline.root / "manifests")
    offline.run("render")
    assert data_of(offline) == {"mode": "fast"}


def test_a_whole_damaged_or_missing_cache_gives_the_same_bytes(chart, offline, helm_runs):
    marks = SECRET_CHECKSUM | {"rollme": "{{ randAlphaNum 5 }}", "deployed": "{{ now | unixEpoch }}"}
    templates = {"web": WEB, "secret": SECRET, "webhook": WEBHOOK, "job": hook("migrate", "pre-install")}
    chart({"values": {"podAnnotations": marks}}, **templates)
    offline.run("render")
    output, first_runs = offline.files("manifests"), helm_runs()
    damages = [
        (lambda content: content, 0),
        (lambda content: content[: len(content) // 2], first_runs),
        (lambda content: content.replace(b'"fast"', b'"slow"'), first_runs),
        (None, first_runs),
    ]
    for damage, runs in damages:
        for path in entries(offline, "fast"):
            if damage:
                path.write_bytes(damage(path.read_bytes()))
            else:
                path.unlink()
        shutil.rmtree(offline.root / "manifests")
        offline.run("render")
        assert (offline.files("manifests"), helm_runs()) == (output, runs)


def test_a_check_runs_the_chart_and_leaves_the_cache_alone(chart, offline, helm_runs):
    chart(settings=settings())
    offline.run("render")
    assert helm_runs() == 2
    offline.run("render", "--check")
    assert helm_runs() == 2
    shutil.rmtree(offline.root / ".gitops-gen")
    offline.run("render", "--check")
    assert not (offline.root / ".gitops-gen").exists()


def test_the_cache_has_no_value_of_a_secret_and_stays_out_of_git(chart, offline):
    chart({"values": {"password": "Tr0ub4dor-and-3"}}, web=WEB, secret=SECRET)
    offline.run("render")
    assert entries(offline, "Deployment")
    for value in ("Tr0ub4dor-and-3", "VHIwdWI0ZG9yLWFuZC0z", "postgres://", "cG9zdGdyZXM6"):  # and in base64
        assert not entries(offline, value)
    assert ".gitops-gen" not in offline.git("status", "--short")


COPIES = {
    "in its own annotation": ("{{ .Values.password | quote }}", "none"),
    "in a URL": ("none", "postgres://shop:{{ .Values.password }}@db"),
    "in base64": ("none", "{{ .Values.password | b64enc }}"),
    "after 2 bytes in base64": ("none", '{{ printf "u:%s" .Values.password | b64enc }}'),
    "after 3 bytes in base64": ("none", '{{ printf "me:%s@db" .Values.password | b64enc }}'),
    "after 4 bytes in base64": ("none", '{{ printf "bob:%s@db" .Values.password | b64enc }}'),
}


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize("password", ["Tr0ub4dor-and-3", "Tr0ub4dor\\größer"])
def test_a_chart_that_repeats_a_value_of_its_secret_is_not_cached(chart, offline, helm_runs, copy, password):
    annotation, setting = COPIES[copy]
    secret = f"""
apiVersion: v1
kind: Secret
metadata:
  name: db
  annotations:
    copy: {annotation}
stringData:
  password: {{{{ .Values.password | quote }}}}
"""
    chart({"values": {"password": password}}, secret=secret, settings=settings(url=setting))
    offline.run("render")
    offline.run("render")
    assert not entries(offline, "Tr0ub4dor") and not entries(offline, "VHIwdWI0ZG9y")
    if setting != "none":
        assert not entries(offline, data_of(offline)["url"])
    assert helm_runs() == 4
