"""`adopt --refresh` brings a hotfix back into values and patches. The server is real, and Flux's steps are replayed."""

import time

import pytest

from gen import yaml
from tests.helm.releases import WEB, helm, overlay_of, write_chart
from tests.support import config_map, container_of, cut_off_after_one_file, deployment

TEMPLATE = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  replicas: {{ values.replicas.NAME }}
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers:
      - name: app
        image: example.com/app:{{ values.tag }}
"""


@pytest.fixture
def hotfix(cluster, namespace):
    return lambda command: cluster.kubectl("-n", namespace, *command.split())


def refresh(project, status=0):
    """Refresh, and check that the cluster and git then agree, and that no shared file has changed."""
    shared = project.files("templates") | project.files("base")
    report = project.run("adopt", "prod", "--refresh", status=status).stdout
    assert project.files("templates") | project.files("base") == shared
    if status == 0:
        assert project.plan()["changes"] == {}
    return report


def app_of(project):
    (app,) = overlay_of(project)["apps"].values()
    return app


@pytest.fixture
def twinned(project, cluster, namespace):
    """An environment that was adopted and synced, and has a twin with five replicas."""
    cluster.create(deployment(namespace=namespace, replicas=3))
    project.run("adopt", "prod", "-n", namespace)
    project.run("init", "dev", "--like", "prod")
    twin = project.source_of("Deployment/web").replace("/prod/", "/dev/")
    project.write(twin, project.read(twin).replace("replicas: 3", "replicas: 5"))
    project.run("render")
    return project


def test_after_factor_a_hotfix_is_one_value_although_it_came_before(twinned, hotfix):
    twinned.edit("Deployment/web", lambda obj: obj["spec"].update(minReadySeconds=2))
    twinned.sync()
    hotfix("scale deploy/web --replicas=4")
    twinned.run("factor")
    twinned.run("commit")
    lock = twinned.read("overlays/prod/cluster.lock")
    assert "into value web.replicas in overlays/prod/overlay.yaml" in refresh(twinned)
    assert twinned.read("overlays/prod/cluster.lock") == lock  # it has read no more of the cluster than before
    changed = twinned.git("diff", "--unified=0", "--", "overlays/*.yaml").splitlines()[5:]
    assert changed == ["-        replicas: 3", "+        replicas: 4"]

    hotfix("set env deploy/web A=1")
    hotfix("scale deploy/web --replicas=1")
    refresh(twinned)
    (patch,) = app_of(twinned)["patches"]
    assert container_of(yaml.load(twinned.read(f"overlays/prod/{patch}"), ""))["env"] == [{"name": "A", "value": "1"}]
    assert app_of(twinned)["values"] == {"web": {"replicas": 1}}


@pytest.fixture
def templated(project, namespace):
    """Two Deployments of a template of people's own, which share their tag. Nothing was adopted."""
    for name in ("web", "worker"):
        project.write(f"templates/shop/{name}.yaml.j2", TEMPLATE.replace("NAME", name))
    project.write("templates/shop/app.yaml", {"values": {"tag": "1", "replicas": {"web": 2, "worker": 2}}})
    project.configure(apps={"shop": {"template": "shop", "namespace": namespace}})
    project.run("observe", "prod")
    project.sync()
    return project


def set_values(project, **values):
    project.configure(apps={"shop": app_of(project) | {"values": values}})
    project.run("render")


def test_a_value_takes_a_hotfix_unless_another_field_would_change_too(templated, hotfix):
    hotfix("scale deploy/web --replicas=3")
    hotfix("set image deploy/web app=example.com/app:2")
    refresh(templated)
    assert app_of(templated)["values"] == {"replicas": {"web": 3}}
    assert app_of(templated)["patches"] == ["patches/shop/deployment_web.yaml"]

    templated.sync()
    hotfix("set image deploy/web app=example.com/app:3")
    hotfix("scale deploy/web --replicas=4")
    hotfix("set env deploy/web A=1")
    refresh(templated)
    assert app_of(templated)["patches"] == ["patches/shop/deployment_web.yaml"]
    before = templated.files()
    templated.run("adopt", "prod", "--refresh")
    assert templated.files() == before


def test_each_applier_leaves_enough_to_tell_a_hotfix_from_a_sync(synced, namespace, hotfix):
    synced.write("templates/shop/web.yaml.j2", TEMPLATE.replace("NAME", "web"))
    synced.write("templates/shop/app.yaml", {"values": {"tag": "1", "replicas": {"web": 2}}})
    synced.configure(apps={"shop": {"template": "shop", "namespace": namespace}})
    synced.run("adopt", "prod", "-n", namespace)
    synced.sync()
    set_values(synced, tag="2", replicas={"web": 3})
    synced.sync()
    hotfix("scale deploy/web --replicas=2")
    refresh(synced)
    assert app_of(synced)["values"] == {"tag": "2", "replicas": {"web": 2}}


def test_a_hotfix_to_every_field_of_a_value_is_that_value(templated, hotfix):
    for name in ("web", "worker"):
        hotfix(f"set image deploy/{name} app=example.com/app:2")
    refresh(templated)
    assert (app_of(templated)["values"], app_of(templated).get("patches")) == ({"tag": "2"}, None)


def test_an_edit_that_has_yet_to_sync_is_kept_or_is_a_conflict(templated, hotfix):
    time.sleep(1.1)  # commits and field managers count whole seconds
    set_values(templated, tag="2", replicas={"web": 6})
    templated.run("commit")
    before = templated.read("overlays/prod/overlay.yaml")
    templated.run("adopt", "prod", "--refresh")
    hotfix("scale deploy/web --replicas=3")
    assert "spec.replicas: changed both in the cluster and in git" in refresh(templated, status=1)
    assert templated.read("overlays/prod/overlay.yaml") == before


def test_a_credential_does_not_come_back(templated, hotfix):
    hotfix("set env deploy/web DB_PASSWORD=Tr0ub4dor-and-3")
    assert "Tr0ub4dor" not in refresh(templated, status=1)
    assert b"Tr0ub4dor" not in b"".join(templated.files().values())


def test_a_kustomizations_hotfix_becomes_a_patch(project, namespace, hotfix):
    project.write("base/kustomization.yaml", {"resources": ["map.yaml"]})
    project.write("base/map.yaml", config_map(namespace=namespace, mode="fast", old="x"))
    project.configure(apps={"shop": {"kustomize": "../../base", "namespace": namespace}})
    project.run("observe", "prod")
    project.sync()
    hotfix('patch configmap settings -p {"data":{"mode":"slow","old":null}}')
    refresh(project)
    assert project.output()["ConfigMap/settings"]["data"] == {"mode": "slow"}


def test_a_charts_hotfix_goes_into_its_values_and_restarts_nothing(project, cluster, namespace, hotfix, tmp_path):
    settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {level: {{ .Values.level }}}\n"
    checksum = {"checksum/config": '{{ include (print $.Template.BasePath "/settings.yaml") . | sha256sum }}'}
    defaults = {"replicas": 2, "level": "info", "unused": 2, "podAnnotations": checksum}
    helm(cluster, "install", "web", write_chart(tmp_path, values=defaults, web=WEB, settings=settings), "-n", namespace)
    project.run("adopt", "prod", "-n", namespace, "--charts")
    project.sync()
    before = (overlay_of(project), project.files("manifests"))
    project.run("adopt", "prod", "--refresh")
    assert (overlay_of(project), project.files("manifests")) == before

    hotfix("scale deploy/web --replicas=3")
    hotfix('patch configmap settings -p {"data":{"level":"debug"}}')
    refresh(project)
    assert (app_of(project)["values"], app_of(project).get("patches")) == ({"level": "debug", "replicas": 3}, None)


@pytest.mark.parametrize("source", ["twinned", "templated"])
def test_a_rollback_is_seen_after_a_refresh_that_was_cut_off(request, cluster, hotfix, source):
    project = request.getfixturevalue(source)
    project.run("adopt", "prod", "--refresh")  # which takes the Namespace, so that no new file comes first
    project.sync()
    replicas = project.output()["Deployment/web"]["spec"]["replicas"]
    hotfix("scale deploy/web --replicas=7")
    with cut_off_after_one_file():
        project.run("adopt", "prod", "--refresh", status=130)
    assert b"7" in b"".join(text for path, text in project.files("overlays/prod").items() if path.endswith(".yaml"))
    refresh(project)
    hotfix(f"scale deploy/web --replicas={replicas}")
    refresh(project)
    assert project.output()["Deployment/web"]["spec"]["replicas"] == replicas


def test_a_commit_that_the_last_sync_had_not_fetched_is_not_taken_for_a_removal(templated, hotfix, tmp_path):
    set_values(templated, replicas={"web": 3})
    templated.run("commit")
    templated.git("clone", ".", str(tmp_path))
    path = "templates/shop/web.yaml.j2"
    templated.write(path, templated.read(path) + "        env: [{name: A, value: a}]\n")
    templated.run("render")
    templated.run("commit")
    assert not templated.applier.sync(tmp_path)
    assert "env[name=A]: differs, and nothing shows whether" in refresh(templated, status=1)
    assert container_of(templated.output()["Deployment/web"])["env"] == [{"name": "A", "value": "a"}]

    set_values(templated, replicas={"web": 4})  # once this is live, the variable has been too
    templated.sync()
    hotfix("set env deploy/web A-")
    refresh(templated)
    assert not container_of(templated.output()["Deployment/web"]).get("env")
