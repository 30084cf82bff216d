"""A chart's install and upgrade hooks run once each, in order, and never at adoption."""

import shutil

import pytest

from lab.flux import Flux
from lab.jobs import finishing_jobs
from tests.helm.releases import WEB, helm, hook, live, notes_of, retire, settings, write_chart
from tests.support import REPOSITORY, container_of, revisions

ACCOUNT = """\
apiVersion: v1
kind: ServiceAccount
metadata:
  name: migrator
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-9"
    helm.sh/hook-delete-policy: hook-succeeded
"""
LASTING = settings("lasting").replace("  name:", "  annotations: {helm.sh/hook: pre-install}\n  name:")
HOOKS = {
    "account": ACCOUNT,
    "lasting": LASTING,
    "seed": hook("seed", "post-install"),
    "migrate": hook("migrate", "pre-install,pre-upgrade", 2, "{{ .Values.step }}"),
    "backup": hook("z-backup", "pre-upgrade", -1),
    "notify": hook("notify-{{ randAlpha 6 | lower }}", "post-upgrade"),
    "uninstall": hook("uninstall", "pre-delete"),
}


@pytest.fixture
def versions(repository):
    """Publishes two versions, of which the second drops a variable, and gives the archive of the first."""
    repository.publish("2.0.0", web=WEB.replace("- {name: MODE, value: fast}", ""), **HOOKS)
    return repository.publish("1.0.0", web=WEB, **HOOKS)


def without_suffixes(names):
    return [name.rpartition("-")[0] for name in names]


def sync_again(project, namespace):
    """Sync a commit that changes another object of the app."""
    values = project.objects("manifests/prod/apps")["Deployment/web"]["spec"]["replicas"]
    project.write(
        "overlays/prod/adopted/web/other.yaml",
        settings("other", count=f'"{values}"').replace("  name:", f"  namespace: {namespace}\n  name:"),
    )
    project.run("render")
    project.sync()


def test_an_adopted_release_is_upgraded_from_git(synced, cluster, namespace, repository, versions, new_runs):
    helm(cluster, "install", "web", versions, "-n", namespace, values={"env": {"COLOUR": "red"}})
    cluster.kubectl("set", "resources", "deployment/web", "-n", namespace, "--limits=memory=1Gi")
    new_runs()  # Helm's own
    history = revisions(cluster, namespace)
    lasting = live(cluster, namespace, "configmap", "lasting")["metadata"]["uid"]
    synced.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    synced.sync()
    assert (new_runs(), revisions(cluster, namespace)) == ([], history)
    assert "will linger" in synced.run("plan", "prod").stdout

    retire(synced, cluster)
    assert "will linger" not in synced.run("plan", "prod").stdout
    synced.run("observe", "prod")
    synced.run("helm", "upgrade", "prod", "web")
    for command in (["diff"], ["plan", "prod"]):
        names = {note["name"].partition("-")[0] for note in notes_of(synced, *command)["runs-hook"]}
        assert names == {"z", "migrate", "notify", "migrator"}
    synced.sync()
    assert without_suffixes(new_runs()) == ["z-backup", "migrate", "notify"]
    container = container_of(live(cluster, namespace, "deployment", "web"))
    assert container["image"] == "example.com/web:2.0.0"
    assert container["env"] == [{"name": "COLOUR", "value": "red"}]
    assert container["resources"] == {"limits": {"memory": "1Gi"}}

    sync_again(synced, namespace)
    assert new_runs() == []
    assert "runs-hook" not in notes_of(synced, "plan", "prod")
    assert synced.plan(status=0)["changes"] == {}
    assert live(cluster, namespace, "configmap", "lasting")["metadata"]["uid"] == lasting


def test_a_new_app_runs_its_install_hooks_and_then_its_upgrade_hooks(synced, namespace, repository, versions, new_runs):
    def change(version="1.0.0", **values):
        synced.configure(apps={namespace: repository.app(version, values=values)})
        synced.run("helm", "pull")
        synced.run("render")
        synced.sync()
        return without_suffixes(new_runs())

    assert change() == ["migrate", "seed"]
    output = synced.files("manifests")
    synced.run("observe", "prod")
    assert synced.files("manifests") == output
    assert change(replicas=2) == []
    assert change(step="second") == ["migrate"]
    assert change("2.0.0") == ["z-backup", "migrate", "notify"]
    assert "ConfigMap/lasting" in synced.output()
    assert synced.uses_flux or synced.applier.out_of_sync() == {}


def test_a_new_cluster_arms_the_install_hooks_again(
    project, cluster, spare_cluster, namespace, repository, versions, new_runs
):
    def hook_jobs():
        return sorted(key.rpartition("-")[0] for key in project.output() if key.startswith("Job/"))

    helm(cluster, "install", namespace, versions, "-n", namespace)
    project.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    assert hook_jobs() == []
    project.run("observe", "prod", "--new-cluster", "--kubeconfig", spare_cluster.kubeconfig)
    assert hook_jobs() == ["Job/migrate", "Job/seed"]
    project.run("commit")
    with finishing_jobs(spare_cluster, namespace) as runs_in_spare:
        assert not Flux(spare_cluster).sync(project.root)  # which must create the Namespace before any hook
        assert without_suffixes(runs_in_spare()) == ["migrate", "seed"]


def test_hooks_that_ask_whether_it_is_an_upgrade_run_as_they_do_under_helm(
    project, cluster, namespace, repository, new_runs
):
    hooks = {
        "only": "{{ if .Release.IsUpgrade }}\n" + hook("only", "pre-upgrade", 1) + "{{ end }}",
        "never": "{{ if $.Release.IsInstall }}\n" + hook("never", "pre-install,pre-upgrade") + "{{ end }}",
        "both": hook("both", "{{ ternary `pre-upgrade` `post-install` .Release.IsUpgrade }}", 2),
    }
    old, new = (repository.publish(version, web=WEB, **hooks) for version in ("1.0.0", "2.0.0"))
    helm(cluster, "install", "web", old, "-n", namespace)
    new_runs()  # Helm's own
    project.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    project.sync()
    assert new_runs() == []
    assert "for want of a schema" not in project.run("helm", "upgrade", "prod", "web").stderr
    project.sync()
    assert without_suffixes(new_runs()) == ["only", "both-upgrade"]
    helm(cluster, "upgrade", "web", new, "-n", namespace, "--force-conflicts")
    assert new_runs() == ["only", "both"]


def test_a_chart_that_fails_as_an_upgrade_says_that_it_lacks_those_hooks(programs, offline):
    failing = "{{ if .Release.IsUpgrade }}{{ fail `no` }}{{ end }}\n" + hook("seed", "post-install")
    write_chart(offline.root / "charts/web", web=WEB, job=failing)
    offline.configure(apps={"web": {"helm": "../../charts/web"}})
    assert "fails as an upgrade" in offline.run("render").stderr


def test_a_patch_makes_a_hook_of_an_ordinary_job(programs, offline):
    job = "".join(line for line in hook("migrate", "").splitlines(keepends=True) if "annotations" not in line)
    write_chart(offline.root / "charts/web", web=WEB, job=job)
    metadata = {"name": "migrate", "annotations": {"helm.sh/hook": "post-install,post-upgrade"}}
    offline.write("overlays/prod/job.yaml", {"kind": "Job", "metadata": metadata})
    offline.configure(apps={"web": {"helm": "../../charts/web", "patches": ["job.yaml"]}})
    offline.run("render")
    (rendered,) = (obj for key, obj in offline.output().items() if key.startswith("Job/migrate-"))
    assert "ttlSecondsAfterFinished" not in rendered["spec"]


def test_an_app_can_turn_its_hooks_off(offline, repository, versions):
    app = repository.app()
    app["helm"]["hooks"] = False
    offline.configure(apps={"web": app})
    offline.run("helm", "pull")
    offline.run("render")
    assert list(offline.output()) == ["Deployment/web"]
    assert [path.name for path in offline.apps()] == ["web"]


def test_a_patch_names_a_hook_as_the_chart_does(offline, repository, versions):
    offline.configure(apps={"web": repository.app()})
    offline.run("helm", "pull")
    offline.run("render")
    before = offline.output()
    offline.write("overlays/prod/job.yaml", {"kind": "Job", "metadata": {"name": "seed"}, "spec": {"backoffLimit": 1}})
    offline.configure(apps={"web": repository.app(patches=["job.yaml"])})
    offline.run("render")
    (renamed,) = offline.output().keys() - before.keys()
    assert offline.output()[renamed]["spec"]["backoffLimit"] == 1


def test_a_version_that_was_never_committed_does_not_make_an_install_an_upgrade(
    project, namespace, repository, versions
):
    project.configure(apps={"web": repository.app(namespace=namespace)})
    project.run("helm", "pull")
    project.run("observe", "prod")
    project.run("helm", "upgrade", "prod", "web")
    assert sorted(key.rpartition("-")[0] for key in project.output() if "Job/" in key) == ["Job/migrate", "Job/seed"]


def test_a_chart_in_a_project_of_the_first_release_runs_no_hook_before_it_is_observed(programs, offline):
    shutil.copytree(REPOSITORY / "tests/release/0.1.0/project", offline.root, dirs_exist_ok=True)
    write_chart(offline.root / "charts/web", web=WEB, **HOOKS)
    offline.configure(apps={"web": {"helm": "../../charts/web"}})
    offline.run("render", "prod")
    assert [key for key in offline.output() if key.startswith("Job/")] == []
    assert "ConfigMap/lasting" in offline.output()
