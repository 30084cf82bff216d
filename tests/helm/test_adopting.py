"""`adopt --charts` on releases that the real Helm installed."""

import json
import shutil

import pytest

from tests.helm.releases import (
    SECRET,
    SECRET_CHECKSUM,
    WEB,
    WEBHOOK,
    assert_not_in_project,
    helm,
    hook,
    live,
    overlay_of,
    retire,
    secret_values,
    secret_with,
    settings,
    write_chart,
)
from tests.secrets.keys import new_sealing_key
from tests.support import container_of, content, custom_kind, revisions, thing

PASSWORD = "Tr0ub4dor-and-3"
HARMLESS = "no restarts, no removals"


@pytest.fixture
def adopt(project, namespace, repository):
    def run(*args, repo=repository.url):
        flags = ["--helm-repo", repo] if repo else []
        return project.run("adopt", "prod", "-n", namespace, "--charts", *flags, *args).stdout

    return run


@pytest.fixture
def installed(cluster, namespace, repository):
    """Publishes a chart, and installs it as the release `web`."""

    def install(values=None, *flags, **templates):
        archive = repository.publish(**(templates or {"web": WEB}))
        helm(cluster, "install", "web", archive, "-n", namespace, *flags, values=values)
        return archive

    return install


def test_a_release_becomes_one_app_with_its_crds_and_other_namespaces(
    installed, adopt, project, cluster, namespace, repository
):
    other = f"{namespace}-other"
    cluster.kubectl("create", "namespace", other)
    crd = custom_kind(f"{namespace}.example.com")
    elsewhere = settings().replace("  name:", f"  namespace: {other}\n  name:")
    installed({"env": {"COLOUR": "red"}}, web=WEB, elsewhere=elsewhere, files={"crds/widgets.json": json.dumps(crd)})
    before = project.files()
    assert "Would adopt 1 Helm release" in adopt("--dry-run")
    assert project.files() == before

    assert HARMLESS in adopt()
    assert overlay_of(project)["apps"] == {
        "web": repository.app(namespace=namespace, values={"env": {"COLOUR": "red"}})
    }
    assert {key.partition("/")[0] for key in project.objects("manifests/prod/apps/web")} == {
        "ConfigMap",
        "CustomResourceDefinition",
        "Deployment",
    }
    assert list(project.adopted()) == [f"Namespace/{namespace}"]
    project.run("commit")
    adopt()
    assert project.git("status", "--short") == ""


def test_hand_edits_become_patches(installed, adopt, project, cluster, namespace):
    web = WEB.replace("        envFrom:", "        imagePullPolicy: IfNotPresent\n        envFrom:")
    installed({"replicas": 3}, web=web, settings=settings())
    cluster.kubectl("delete", "configmap", "settings", "-n", namespace)
    container = {"name": "web", "image": "example.com/web:latest", "imagePullPolicy": "Always"}
    edit = {"spec": {"replicas": 1, "template": {"spec": {"containers": [container]}}}}
    cluster.kubectl("patch", "deployment", "web", "-n", namespace, "-p", json.dumps(edit))
    printed = adopt()
    assert HARMLESS in printed
    assert f"held back ConfigMap {namespace}/settings: in the chart, and not in the cluster" in printed
    patches = project.objects("overlays/prod/patches")
    assert content(patches["Deployment/web"]) == {"apiVersion": "apps/v1", "kind": "Deployment", **edit}
    assert "ConfigMap/settings" not in project.output()


@pytest.mark.parametrize("major", [3, 4])
def test_what_the_server_makes_of_empty_fields_is_no_hand_edit(adopt, project, cluster, namespace, repository, major):
    service = (
        "apiVersion: v1\nkind: Service\nmetadata: {name: web, annotations: {note: null}}\n"
        "spec: {clusterIP: '', type: NodePort, ports: [{port: 80, nodePort: null}]}"
    )
    # Only Helm 3 gets an unknown field past the server.
    misplaced = "        replicas: null\n        affinity: {}\n" if major == 3 else ""
    web = WEB.replace("        envFrom:", f"{misplaced}        resources:\n        ports: []\n        envFrom:")
    helm(cluster, "install", "web", repository.publish(web=web, service=service), "-n", namespace, major=major)
    before = content(live(cluster, namespace, "service", "web"))
    assert "app web: web 1.0.0" in adopt()
    patches = [container_of(patch) for patch in project.objects("overlays/prod/patches").values()]
    assert patches == ([{"name": "web", "affinity": None, "replicas": None}] if major == 3 else [])
    project.sync()
    assert content(live(cluster, namespace, "service", "web")) == before
    assert project.plan(status=0)["changes"] == {}


def test_what_a_post_renderer_did_becomes_a_patch_and_a_file(adopt, project, cluster, namespace, repository, tmp_path):
    renderer = tmp_path / "renderer"
    renderer.write_text(
        f"#!/bin/sh\nsed s,example.com/web,mirror.example.com/web,\ncat <<END\n---\n{settings('added')}END\n"
    )
    renderer.chmod(0o755)
    helm(cluster, "install", "web", repository.publish(web=WEB), "-n", namespace, "--post-renderer", renderer, major=3)
    assert HARMLESS in adopt()
    assert container_of(project.objects("overlays/prod/patches")["Deployment/web"])["image"].startswith("mirror.")
    assert list(project.objects("overlays/prod/adopted/web")) == ["ConfigMap/added"]


def test_a_large_number_from_the_command_line_prints_as_it_did(installed, adopt, project):
    installed(None, "--set=env.LIMIT=20000000", web=WEB)
    assert "patched" not in adopt()
    assert {"name": "LIMIT", "value": "20000000"} in container_of(project.output()["Deployment/web"])["env"]


def test_private_values_never_reach_git_and_restart_nothing(installed, adopt, project, cluster, namespace):
    values = {
        "password": PASSWORD,
        "host": "ledger-7.internal",
        "secretData": {"pin": "hunter", "hashed": "{{ sha1sum .Values.phrase }}{{ .Values.code }}"},
        "phrase": "open sesame",
        "code": 73914826,
        "env": {"COLOUR": "red"},
        "podAnnotations": SECRET_CHECKSUM,
        "unused": "stays",
    }
    installed(values, web=WEB, secret=SECRET)
    history = revisions(cluster, namespace)
    printed = adopt()
    assert HARMLESS in printed
    assert PASSWORD not in printed
    assert_not_in_project(project, PASSWORD, "ledger-7", "hunter", "open sesame")
    withheld = dict.fromkeys(["password", "host", "phrase", "code"], "<withheld>") | {
        "secretData": dict.fromkeys(["pin", "hashed"], "<withheld>")
    }
    assert overlay_of(project)["apps"]["web"]["values"] == values | withheld
    project.sync()
    assert revisions(cluster, namespace) == history
    assert secret_values(cluster, namespace, "web")["password"] == PASSWORD


def test_a_chart_that_checks_a_passwords_length_gets_a_placeholder_of_that_length(installed, adopt, project):
    check = '{{ if ne (len .Values.password) 15 }}{{ fail "wrong length" }}{{ end }}'
    installed({"password": PASSWORD}, web=WEB, secret=SECRET, check=check)
    adopt()
    assert overlay_of(project)["apps"]["web"]["values"] == {"password": "<withheld 15>"}


@pytest.mark.parametrize("route", ["a value", "a value of an innocent name", "a hand edit"])
def test_an_object_that_a_credential_would_reach_is_held_back(installed, adopt, project, cluster, namespace, route):
    values = {"a value": {"env": {"DB_PASSWORD": PASSWORD}}, "a value of an innocent name": {"env": {"A": PASSWORD}}}
    installed({"password": PASSWORD} | values.get(route, {}), web=WEB, secret=SECRET, settings=settings())
    if route == "a hand edit":
        cluster.kubectl("set", "env", "deployment/web", "-n", namespace, f"A={PASSWORD}")
    assert f"held back Deployment {namespace}/web: seems to hold a credential" in adopt()
    adopt()
    project.run("commit")
    assert_not_in_project(project, PASSWORD)
    assert sorted(project.output()) == ["ConfigMap/settings", f"Namespace/{namespace}"]


def test_an_allowed_credential_stays_a_value(installed, adopt, project):
    installed({"env": {"DB_PASSWORD": PASSWORD}})
    project.configure(adopt={"allowCredentials": [{"kind": "Deployment", "name": "web"}]})
    assert "held back" not in adopt()
    project.run("commit")
    assert "Deployment/web" in project.output()


def test_what_a_chart_makes_up_stays_live_through_sync_and_retirement(
    synced, installed, repository, cluster, namespace
):
    marks = SECRET_CHECKSUM | {"rollme": "{{ randAlphaNum 5 }}", "deployed": "{{ now | unixEpoch }}"}
    installed({"podAnnotations": marks}, web=WEB, secret=SECRET, webhook=WEBHOOK)

    def state():
        hook = live(cluster, namespace, "validatingwebhookconfiguration", namespace)
        return revisions(cluster, namespace), hook["webhooks"], secret_values(cluster, namespace, "web")

    before = state()
    synced.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    assert_not_in_project(synced, before[2]["password"], before[1][0]["clientConfig"]["caBundle"])
    synced.sync()
    retire(synced, cluster)
    synced.configure(labels={"team": "shop"})
    synced.run("render")
    synced.sync()
    assert state() == before
    assert synced.notes(namespace) == {}


def test_a_charts_secret_follows_the_secret_mode(installed, adopt, project, tmp_path):
    installed(web=WEB, secret=SECRET)
    project.write("overlays/prod/sealing.pem", new_sealing_key(tmp_path).certificate)
    project.configure(secrets="sealed", sealing={"cert": "sealing.pem"})
    adopt()
    assert sorted(project.objects("overlays/prod/adopted/web")["SealedSecret/web"]["spec"]["encryptedData"]) == [
        "password",
        "url",
    ]
    project.run("render", "--check")


def test_the_chart_is_found_in_the_users_own_repositories(
    installed, adopt, project, cluster, repository, tmp_path, monkeypatch
):
    archive = installed()
    monkeypatch.setenv("HELM_REPOSITORY_CONFIG", str(tmp_path / "repositories.yaml"))
    gone = {"name": "gone", "url": f"{repository.url}/gone"}
    (tmp_path / "repositories.yaml").write_text(
        json.dumps({"repositories": [gone, {"name": "ours", "url": repository.url + "/"}]})
    )
    assert f"web 1.0.0 from {repository.url}," in adopt(repo=None)
    assert (project.root / "charts/web-1.0.0.tgz").read_bytes() == archive.read_bytes()


def test_the_chart_is_found_in_a_registry_and_upgraded_from_it(adopt, project, cluster, namespace, registry):
    registry.publish(web=WEB)
    registry.publish("1.1.0", web=WEB)
    helm(cluster, "install", "web", f"{registry.url}/web", "--version=1.0.0", "--plain-http", "-n", namespace)
    assert f"web 1.0.0 from {registry.url}," in adopt("--helm-repo", f"{registry.url}/other", repo=registry.url)
    assert "has no web 9.0.0" in project.refuses("helm", "upgrade", "prod", "web", "--version=9.0.0")
    assert "web 1.0.0 -> 1.1.0" in project.run("helm", "upgrade", "prod", "web").stdout


@pytest.mark.parametrize(
    ("impostor", "cause"),
    [
        ({"web": WEB + "# changed\n"}, "has another templates/web.yaml"),
        ({"web": WEB, "values": {"replicas": 2}}, "has another default for replicas"),
        ({"web": WEB, "subchart": settings(mode="other")}, "has a subchart that gives another ConfigMap"),
    ],
)
def test_another_chart_of_the_same_name_and_version_is_not_taken(
    adopt, project, cluster, namespace, repository, tmp_path, impostor, cause
):
    def chart(directory, subchart=None, **parts):
        write_chart(tmp_path / directory / "charts/part", name="part", settings=subchart or settings())
        return write_chart(tmp_path / directory, **parts)

    helm(cluster, "install", "web", chart("real", web=WEB), "-n", namespace)
    repository.repository.publish(chart("impostor", **impostor))
    printed = adopt()
    assert f"release {namespace}/web as plain files: web 1.0.0 from {repository.url} {cause}" in printed
    assert "--helm-repo URL" in printed
    assert "Deployment/web" in project.adopted()
    assert not (project.root / "charts").exists()


def test_without_a_repository_the_chart_is_rebuilt_without_its_credentials(
    adopt, project, cluster, namespace, tmp_path
):
    files = {"values-prod.yaml": "anything: other-Pa55word\n", "motd.txt": "Hello"}
    motd = settings(motd='{{ .Files.Get "motd.txt" }}')
    chart = write_chart(
        tmp_path,
        values={"password": PASSWORD, "host": "ledger", "replicas": 2},
        files=files,
        web=WEB,
        secret=SECRET,
        motd=motd,
    )
    helm(cluster, "install", "web", chart, "-n", namespace)
    printed = adopt(repo=None)
    assert "web 1.0.0 from its record, 2 objects" in printed
    assert HARMLESS in printed
    assert "patched" not in printed
    assert_not_in_project(project, PASSWORD, "other-Pa55word", "ledger")
    assert overlay_of(project)["apps"]["web"]["values"] == {"password": "<withheld>", "host": "<withheld>"}
    assert "Give apps.web.helm a `repo`" in project.refuses("helm", "upgrade", "prod", "web")


@pytest.mark.parametrize(
    ("value", "cause"),
    [("opensesame", "has a Secret's value"), ('{{ .Files.Get "key.txt" }}', "needs one of its files")],
)
def test_a_chart_that_holds_a_secrets_value_is_not_rebuilt(adopt, project, cluster, namespace, tmp_path, value, cause):
    secret = secret_with(door=value)
    helm(
        cluster,
        "install",
        "web",
        write_chart(tmp_path, files={"key.txt": "opensesame"}, web=WEB, secret=secret),
        "-n",
        namespace,
    )
    assert cause in adopt(repo=None)
    assert_not_in_project(project, "opensesame")


def test_a_config_map_with_a_made_up_value_stays_live_and_the_rest_comes_back(
    installed, adopt, project, cluster, namespace
):
    checksum = {"checksum/acl": '{{ include (print $.Template.BasePath "/acl.yaml") . | sha256sum }}'}
    installed({"podAnnotations": checksum}, web=WEB, acl=settings(acl="{{ randAlphaNum 20 | quote }}"))
    made_up = live(cluster, namespace, "configmap", "settings")["data"]["acl"]
    printed = adopt()
    assert f"held back ConfigMap {namespace}/settings" in printed
    assert HARMLESS in printed
    assert "helm" in overlay_of(project)["apps"]["web"]
    adopt()
    assert_not_in_project(project, made_up)


def test_a_releases_password_stays_out_of_its_plain_files(installed, adopt, project, cluster, namespace):
    joining = WEB.replace("        envFrom:", '        args: [--join, "{{ $password }}"]\n        envFrom:')
    installed(web=f"{SECRET}---\n{joining}", settings=settings())
    printed = adopt()
    assert "as plain files" in printed
    assert "args[1] has a password of a Helm release" in printed
    assert "ConfigMap/settings" in project.adopted()
    assert_not_in_project(project, secret_values(cluster, namespace, "web")["password"])


def test_a_releases_password_stays_out_of_an_object_that_its_chart_does_not_give(
    installed, adopt, project, cluster, namespace
):
    installed({"password": PASSWORD}, web=WEB, secret=SECRET)
    cluster.kubectl("create", "configmap", "users", "-n", namespace, f"--from-literal=list=bob {PASSWORD} admin")
    for _ in range(2):
        assert "data.list has a password of a Helm release" in adopt()
    assert_not_in_project(project, PASSWORD)


def test_a_hook_that_would_show_a_withheld_value_is_held_back_and_an_upgrade_says_so(
    installed, adopt, project, repository, namespace
):
    templates = {"web": WEB, "secret": SECRET, "job": hook("seed", "post-upgrade", 0, "{{ .Values.password }}")}
    installed({"password": PASSWORD}, **templates)
    assert f"held back Job {namespace}/seed" in adopt()
    repository.publish("2.0.0", **templates)
    assert (
        f"a patch holds back Job {namespace}/seed, so that does not run"
        in project.run("helm", "upgrade", "prod", "web").stdout
    )


def test_a_bundle_that_a_controller_has_filled_in_stays(installed, adopt, project, cluster, namespace):
    installed(web=WEB, webhook=WEBHOOK.rpartition("---\n")[2].replace("{{ b64enc $ca.Cert }}", '""'))
    filled = [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "Y2E="}]
    kind = "validatingwebhookconfiguration"
    cluster.kubectl(
        "patch", kind, namespace, "--type=json", "--field-manager=pilot-discovery", "-p", json.dumps(filled)
    )
    adopt()
    project.sync()
    assert live(cluster, namespace, kind, namespace)["webhooks"][0]["clientConfig"]["caBundle"] == "Y2E="


@pytest.mark.parametrize("manager", ["kubectl-patch", "web-controller"])
def test_the_values_of_a_secret_that_the_chart_leaves_empty_stay(
    installed, adopt, project, cluster, namespace, manager
):
    installed(web=WEB, secret=secret_with().replace("stringData:", "type: Opaque"))
    patch = json.dumps({"stringData": {"door": PASSWORD}})
    cluster.kubectl("patch", "secret", "web", "-n", namespace, f"--field-manager={manager}", "-p", patch)
    assert HARMLESS in adopt()
    project.sync()
    assert secret_values(cluster, namespace, "web") == {"door": PASSWORD}
    assert ("Secret/web" in project.output()) == (manager == "web-controller")
    assert_not_in_project(project, PASSWORD)


def test_a_file_that_helm_3_ended_in_another_way_still_follows_the_values(
    adopt, project, cluster, namespace, repository
):
    archive = repository.publish(web=WEB, settings=settings(file="|+\n    level: {{ .Values.level }}\n"))
    helm(cluster, "install", "web", archive, "-n", namespace, values={"level": "info"}, major=3)
    assert "patched" not in adopt()
    assert "pinnedFields" in (project.root / "overlays/prod/state/decisions.yaml").read_text()
    assert project.output()["ConfigMap/settings"]["data"] == live(cluster, namespace, "configmap", "settings")["data"]
    project.configure(apps={"web": overlay_of(project)["apps"]["web"] | {"values": {"level": "debug"}}})
    project.run("render")
    assert project.output()["ConfigMap/settings"]["data"]["file"].strip() == "level: debug"


def test_an_upgrade_that_would_show_a_withheld_value_is_refused(installed, adopt, project, repository):
    installed({"password": PASSWORD}, web=WEB, secret=SECRET)
    adopt()
    repository.publish("2.0.0", web=WEB.replace("value: fast", "value: {{ .Values.password }}"), secret=SECRET)
    assert "would show a withheld value" in project.refuses("helm", "upgrade", "prod", "web")


def test_a_release_upgraded_with_reused_values_keeps_its_old_defaults(adopt, project, cluster, namespace, repository):
    helm(cluster, "install", "web", repository.publish("1.0.0", {"replicas": 2}, web=WEB), "-n", namespace)
    helm(
        cluster,
        "upgrade",
        "web",
        repository.publish("2.0.0", {"replicas": 3}, web=WEB),
        "-n",
        namespace,
        "--reuse-values",
    )
    assert f"web 2.0.0 from {repository.url}" in adopt()
    assert project.output()["Deployment/web"]["spec"]["replicas"] == 2


@pytest.mark.parametrize("status", ["failed", "pending-upgrade"])
def test_an_unfinished_release_is_adopted_as_plain_files(installed, adopt, project, cluster, namespace, status):
    installed()
    cluster.kubectl("label", "secret", "-n", namespace, "-l", "owner=helm", f"status={status}", "--overwrite")
    assert f"as plain files: its last revision is {status}\n  Finish it with `helm upgrade`" in adopt()
    assert "Deployment/web" in project.adopted()


def test_without_the_right_to_read_the_record_a_release_is_adopted_as_plain_files(
    installed, adopt, project, cluster, namespace
):
    installed()
    cluster.kubectl("create", "serviceaccount", "reader", "-n", namespace)
    cluster.kubectl(
        "create", "rolebinding", "reader", "-n", namespace, "--clusterrole=view", f"--serviceaccount={namespace}:reader"
    )
    token = cluster.kubectl("create", "token", "reader", "-n", namespace).strip()
    printed = adopt("--kubeconfig", cluster.write_kubeconfig(namespace, {"token": token}))
    assert "as plain files: its record cannot be read (forbidden)" in printed
    assert "Deployment/web" in project.adopted()


def test_a_release_that_flux_manages_is_left_alone(installed, adopt, project, cluster, namespace):
    installed()
    marks = ["helm.toolkit.fluxcd.io/name=web", "helm.toolkit.fluxcd.io/namespace=flux-system"]
    cluster.kubectl("label", "deployment", "web", "-n", namespace, *marks)
    assert "HelmRelease/flux-system/web" in adopt()
    assert list(project.output()) == [f"Namespace/{namespace}"]
    assert "apps" not in overlay_of(project)


def test_plain_files_that_are_synced_move_onto_their_chart_with_peoples_edits(
    synced, installed, repository, cluster, namespace
):
    installed(web=WEB, settings=settings(), gone=settings("gone"))
    assert "With --charts, 1 Helm release could be" in synced.run("adopt", "prod", "-n", namespace).stdout
    synced.edit("Deployment/web", lambda web: web["spec"].update(replicas=4))
    synced.remove("ConfigMap/gone")
    synced.write("overlays/prod/mode.yaml", settings(mode="slow"))
    synced.configure(apps={namespace: {"patches": ["mode.yaml"]}})
    synced.run("render")
    synced.sync()
    history = revisions(cluster, namespace)
    command = ["adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url]

    synced.configure(applier={"prune": True})
    assert f"would leave app {namespace}, whose pruning could delete it" in synced.run(*command, "--dry-run").stdout
    synced.configure(applier={"prune": False})
    assert HARMLESS in synced.run(*command).stdout
    assert list(synced.adopted()) == [f"Namespace/{namespace}"]
    app = synced.objects("manifests/prod/apps/web")
    assert sorted(app) == ["ConfigMap/settings", "Deployment/web"]
    assert (app["Deployment/web"]["spec"]["replicas"], app["ConfigMap/settings"]["data"]) == (4, {"mode": "slow"})
    synced.sync()
    assert revisions(cluster, namespace) == history
    assert live(cluster, namespace, "deployment", "web")["metadata"]["labels"]["gitops-gen/app"] == "web"
    synced.run("observe", "prod")
    assert synced.uses_flux or "FailOnSharedResource" in str(
        synced.objects("manifests/prod/sync")["Application/prod-web"]
    )


def test_two_releases_of_one_name_share_their_chart_and_its_crd(installed, project, repository, cluster, namespace):
    other = f"{namespace}-other"
    crd = custom_kind(f"{namespace}.example.com")
    archive = installed(web=WEB, files={"crds/widgets.json": json.dumps(crd)})
    helm(cluster, "install", "web", archive, "-n", other, "--create-namespace")
    printed = project.run(
        "adopt", "prod", "-n", namespace, "-n", other, "--charts", "--helm-repo", repository.url
    ).stdout
    assert HARMLESS in printed
    assert list(overlay_of(project)["apps"]) == [f"{namespace}-web", f"{other}-web"]
    assert len(list((project.root / "charts").glob("*.tgz"))) == 1


@pytest.mark.parametrize("fault", ["down", "digest", "no helm"])
def test_a_fault_outside_the_release_changes_no_file(installed, project, namespace, repository, tmp_path, fault):
    archive = installed()
    url, env = repository.url, {}
    if fault == "down":
        url += "/gone"
    elif fault == "digest":
        archive.write_bytes(archive.read_bytes() + b"\0")
    else:
        (tmp_path / "git").symlink_to(shutil.which("git"))
        env = {"PATH": str(tmp_path)}
    message = project.refuses("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", url, env=env)
    assert {"down": "cannot read the chart repository", "digest": "digest", "no helm": "cannot run helm"}[
        fault
    ] in message


@pytest.mark.xdist_group("argocd")
def test_a_charts_instance_label_is_not_taken_for_another_application(
    under_argocd, installed, repository, cluster, namespace
):
    group = f"{namespace}.example.com"
    widget = thing(
        f"{group}/v1", "Widget", "web", None, {"labels": {"app.kubernetes.io/instance": "web"}}, spec={"size": 1}
    )
    files = {"crds/widgets.json": json.dumps(custom_kind(group))}
    installed(widget=json.dumps(widget), files=files)
    under_argocd.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    under_argocd.sync()
    assert under_argocd.plan(status=0)["changes"] == {}

    # Argo CD gives no tracking id to a custom object that had this label before its first sync, and so never prunes it.
    repository.publish("2.0.0", settings=settings(), files=files)
    under_argocd.configure(applier={"prune": True})
    under_argocd.run("helm", "upgrade", "prod", "web")
    assert under_argocd.notes(namespace)["Widget/web"]["message"] == "the applier has not marked it as its own"
    under_argocd.sync()
    assert live(cluster, namespace, f"widgets.{group}", "web")
