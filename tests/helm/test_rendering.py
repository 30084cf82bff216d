"""Charts as sources: what is rendered, what never is, and that it is the same every time."""

import os
import shutil
import tarfile

import pytest

from tests.helm.releases import SECRET, SECRET_CHECKSUM, WEB, WEBHOOK, everything_in, hook, settings, write_chart
from tests.support import container_of, custom_kind, deployment


def render_anew(project, *args):
    """Render with an empty cache, in another time zone."""
    shutil.rmtree(project.root / ".gitops-gen/cache", ignore_errors=True)
    return project.run("render", *args, env={"TZ": "Etc/GMT-14"})


def pod_annotations(project):
    return project.output()["Deployment/web"]["spec"]["template"]["metadata"]["annotations"]


@pytest.mark.parametrize(
    "events", ["pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success"]
)
def test_a_delete_rollback_or_test_hook_is_never_rendered(chart, offline, events):
    chart(job=hook("uninstall-{{ randAlpha 5 | lower }}", events), settings=settings())
    offline.run("render")
    assert list(offline.output()) == ["ConfigMap/settings"]


def test_the_last_of_a_repeated_key_wins(chart, offline):
    chart(settings=settings().replace("  name:", "  labels:\n    tier: a\n    tier: b\n  name:"))
    offline.run("render")
    assert offline.output()["ConfigMap/settings"]["metadata"]["labels"]["tier"] == "b"


def test_a_chart_that_makes_things_up_renders_equal_bytes_without_them(chart, offline):
    marks = SECRET_CHECKSUM | {"rollme": "{{ randAlphaNum 5 }}", "deployed": '{{ now | date "2006-01-02 15:04:05" }}'}
    values = {"podAnnotations": marks, "secretData": {"file": "a=1\ntoken={{ randAscii 30 | b64enc }}\n"}}
    chart({"values": values}, web=WEB, secret=SECRET, webhook=WEBHOOK)
    render_anew(offline)
    for _ in range(2):
        offline.run("render", "--check")
    assert sorted(offline.output()) == ["Deployment/web", "ValidatingWebhookConfiguration/web"]
    assert "caBundle" not in offline.output()["ValidatingWebhookConfiguration/web"]["webhooks"][0]["clientConfig"]
    assert sorted(pod_annotations(offline)) == ["checksum/secret", "deployed", "example.com/tier"]
    cached = b"".join(path.read_bytes() for path in (offline.root / ".gitops-gen/cache").iterdir())
    assert b"checksum/secret" in cached
    assert b"postgres://" not in cached
    assert b"LS0tLS1CRUdJT" not in cached + everything_in(offline)  # which starts any PEM in base64


def test_a_checksum_of_a_made_up_secret_follows_the_rest_of_it(chart, offline):
    def checksum(**values):
        chart({"values": {"podAnnotations": SECRET_CHECKSUM, **values}}, web=WEB, secret=SECRET)
        offline.run("render")
        return pod_annotations(offline)["checksum/secret"]

    assert checksum() == checksum(replicas=2) != checksum(host="replica")


@pytest.mark.parametrize(
    "source", ["randAlphaNum 20", "randAlphaNum 20 | sha256sum", "uuidv4", 'genPrivateKey "ed25519"', "randInt 0 9"]
)
def test_any_other_made_up_field_is_refused_by_name(chart, offline, source):
    chart(web=WEB.replace("value: fast", f"value: {{{{ {source} | quote }}}}"))
    assert "Deployment web, spec.template.spec.containers[name=web].env[name=MODE].value" in offline.refuses("render")


@pytest.mark.parametrize(
    ("place", "text", "runs"),
    [
        ("template", "{{ if .Values.other }}{{ randInt 0 1 }}{{ shuffle `a` }}{{ end }}shown", 2),
        ("template", "{{/* it's shuffle */}}shown", 12),
        ("template", "{{ $_ := randInt 0 1 }}shown", 14),
        ("template", '{{ $_ := "}}" | shuffle }}shown', 14),
        ("template", '{{ $_ := tpl "{{ randInt 0 1 }}" . }}shown', 12),
        ("value", "{{ $_ := randInt 0 1 }}shown", 12),
        ("file", "{{ $_ := randInt 0 1 }}shown", 12),
    ],
)
def test_a_chart_runs_twelve_times_unless_it_is_seen_not_to_call_a_function_with_few_outcomes(
    chart, offline, helm_runs, place, text, runs
):
    uses = {"template": text, "value": "{{ tpl .Values.text . }}", "file": '{{ tpl (.Files.Get "text") . }}'}
    chart({"values": {"text": text if place == "value" else ""}}, settings=settings(text=uses[place]))
    offline.write("charts/web/text", text if place == "file" else "")
    offline.run("render")
    assert (offline.output()["ConfigMap/settings"]["data"], helm_runs()) == ({"text": "shown"}, runs)


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_subcharts_function_with_few_outcomes_counts_only_when_it_is_called(
    chart, offline, helm_runs, tmp_path, is_packed
):
    chart(web=WEB)
    subcharts = offline.root / "charts/web/charts"
    subcharts.mkdir()
    template = settings(text="a{{ if .Values.global.draw }}{{ randInt 0 1 }}{{ end }}")
    write_chart(tmp_path / "part", name="part", settings=template)
    if is_packed:
        with tarfile.open(subcharts / "part.tgz", "w:gz") as archive:
            archive.add(tmp_path / "part", "part")
    else:
        shutil.move(tmp_path / "part", subcharts)
    for draw, text, runs in ((False, "a", 2), (True, "a0", 14)):
        offline.configure(apps={"web": {"helm": "../../charts/web", "values": {"global": {"draw": draw}}}})
        offline.run("render")
        assert (offline.output()["ConfigMap/settings"]["data"], helm_runs()) == ({"text": text}, runs)


def test_another_programs_template_keeps_its_shuffle(chart, offline):
    texts = {"quoted": '{{ "{{ shuffle }}" | quote }}', "file": '{{ .Files.Get "files/templates/a" | quote }}'}
    chart(settings=settings(plain="shuffle", **texts), unused='{{ define "unused" }}{{ shuffle "a" }}{{ end }}')
    offline.write("charts/web/files/templates/a", "{{ shuffle }}")
    offline.run("render")
    expected = {"plain": "shuffle", "quoted": "{{ shuffle }}", "file": "{{ shuffle }}"}
    assert offline.output()["ConfigMap/settings"]["data"] == expected


def test_a_config_map_with_a_made_up_value_is_refused_by_name(chart, offline):
    chart(settings=settings(acl="{{ randAlphaNum 20 | sha256sum }}"))
    assert "ConfigMap web/settings: data.acl is made up anew each time" in offline.refuses("render")


def test_another_programs_template_keeps_its_now(chart, offline):
    chart({"values": {"text": "at {{ now }}"}}, settings=settings(text="{{ .Values.text | quote }}"))
    offline.run("render")
    assert offline.output()["ConfigMap/settings"]["data"] == {"text": "at {{ now }}"}


def test_an_object_that_would_show_a_withheld_value_is_left_out_only_by_a_patch(chart, offline):
    values = {"password": "<withheld>", "podAnnotations": SECRET_CHECKSUM}
    chart({"values": values}, web=WEB, secret=SECRET, hashed=settings(auth="{{ sha1sum .Values.password | quote }}"))
    assert "app web, ConfigMap web/settings: data.auth would show a withheld value" in offline.refuses("render")
    offline.write("overlays/prod/out.yaml", {"kind": "ConfigMap", "metadata": {"name": "settings"}, "$patch": "delete"})
    offline.configure(apps={"web": {"helm": "../../charts/web", "values": values, "patches": ["out.yaml"]}})
    offline.run("render")
    assert list(offline.output()) == ["Deployment/web"]
    offline.run("commit")


def test_values_files_go_over_each_other_and_are_committed(chart, offline):
    offline.write("values/base.yaml", "\ufeff# Common\r\n---\r\nreplicas: 2\r\nenv: {A: base, B: base, C: base}\r\n")
    offline.write("overlays/prod/web.json", '{"env": {"B": "prod", "D": null}}')
    app = {"valuesFiles": ["../../values/base.yaml", "web.json"], "values": {"env": {"C": "overlay"}}}
    chart(app, "1.0.0", {"env": {"D": "default"}}, web=WEB)
    offline.run("render")
    variables = {each["name"]: each["value"] for each in container_of(offline.output()["Deployment/web"])["env"]}
    assert variables == {"MODE": "fast", "A": "base", "B": "prod", "C": "overlay"}
    offline.run("commit")
    assert offline.git("status", "--short") == ""
    offline.write("overlays/prod/web.json", "- a list")
    assert "overlays/prod/web.json:1: values should be a mapping" in offline.refuses("render")


def test_a_chart_sees_the_clusters_version_and_apis(project, cluster, namespace):
    group = f"{namespace}.example.com"
    cluster.await_established(cluster.apply(custom_kind(group), "lab"))
    apis = {
        "group": f"{group}/v1",
        "kind": f"{group}/v1/Widget",
        "gone": "policy/v1beta1",
        "pdb": "policy/v1/PodDisruptionBudget",
    }
    answers = {key: f'{{{{ .Capabilities.APIVersions.Has "{api}" | quote }}}}' for key, api in apis.items()}
    insists = (
        f'{{{{ if not (.Capabilities.APIVersions.Has "{group}/v1") }}}}{{{{ fail "needs widgets" }}}}{{{{ end }}}}'
    )
    write_chart(
        project.root / "charts/web", a=settings(version="{{ .Capabilities.KubeVersion }}", **answers), b=insists
    )
    project.configure(apps={namespace: {"helm": "../../charts/web"}})
    assert "run `gitops-gen observe`" in project.refuses("render")
    project.run("observe", "prod")
    project.run("render", "--check")
    assert project.output()["ConfigMap/settings"]["data"] == {
        "version": cluster.request("GET", "/version")["gitVersion"].partition("+")[0],
        "group": "true",
        "kind": "true",
        "gone": "false",
        "pdb": "true",
    }


def test_what_helm_would_keep_is_protected_from_pruning(chart, offline):
    chart(settings=settings().replace("  name:", "  annotations: {helm.sh/resource-policy: keep}\n  name:"))
    offline.run("render")
    marks = offline.output()["ConfigMap/settings"]["metadata"]["annotations"]
    assert marks["kustomize.toolkit.fluxcd.io/prune"] == "disabled"


@pytest.mark.parametrize("source", ["helm", "kustomize"])
def test_two_apps_whose_objects_are_live_are_adopted(programs, offline, source):
    for app in ("a", "b"):
        write_chart(offline.root / "helm" / app, web=WEB)
        offline.write(f"kustomize/{app}/web.yaml", deployment(app, None))
        offline.write(f"kustomize/{app}/kustomization.yaml", {"resources": ["web.yaml"]})
    offline.configure(apps={app: {source: f"../../{source}/{app}"} for app in ("a", "b")})
    offline.adopt_dump(deployment("a", "a", replicas=2), deployment("b", "b", replicas=3))
    assert [offline.output()[f"Deployment/{app}"]["spec"]["replicas"] for app in ("a", "b")] == [2, 3]


def test_a_fresh_clone_renders_a_kustomization_that_has_a_base(programs, offline, tmp_path):
    offline.write("web/base/web.yaml", deployment(namespace=None))
    offline.write("web/base/kustomization.yaml", {"resources": ["web.yaml"]})
    offline.write("web/eu/kustomization.yaml", {"resources": ["../base"], "namePrefix": "eu-"})
    offline.configure(apps={"shop": {"kustomize": "../../web/eu"}})
    offline.run("render")
    offline.run("commit")
    offline.git("clone", "--quiet", ".", tmp_path / "clone")
    type(offline)(tmp_path / "clone").run("render", "--check")

    shutil.copytree(offline.root / "web/base", tmp_path / "base")
    offline.write(
        "web/eu/kustomization.yaml", {"resources": [os.path.relpath(tmp_path / "base", offline.root / "web/eu")]}
    )
    offline.run("render")
    assert "outside the project and not committed" in offline.refuses("commit")
