"""A new user's whole way with three clusters, from `coverage` to a rebuild, judged by what the clusters then hold.

Each cluster has a real Argo CD, a Helm release, an app that kubectl made, and Secrets, which go into git sealed. The
Sealed Secrets controller is not run. Where a cluster needs its work, the real kubeseal opens the SealedSecrets.
"""

import base64
import gzip
import json
import re
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import pytest

from lab.argocd import ArgoCD, argocd
from lab.charts import http_repository
from lab.controlplane import ControlPlane, control_plane
from lab.jobs import finishing_jobs
from lab.processes import wait_for
from tests import oracle
from tests.secrets.keys import SealingKey, new_sealing_key
from tests.support import REPOSITORY, Project, container_of, content, custom_kind, thing
from tests.transcripts import steps_in

CHART = REPOSITORY / "tests/fixtures/store-chart"
ENVS = ("dev", "staging", "prod")
KINDS = {"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "Service": "v1", "ConfigMap": "v1", "Secret": "v1"}


@dataclass
class Site:
    """One cluster. The store is in `namespace`, and the web app in one beside it."""

    plane: ControlPlane
    argocd: ArgoCD
    namespace: str
    jobs_run: Callable[[], list[str]]
    shut_down: Callable[[], None]

    @property
    def web(self):
        return f"{self.namespace}-web"

    def objects(self, kinds=KINDS):
        """Return what the two namespaces hold by `Kind/name`, without Helm's records and the cluster's certificate."""
        self.plane.settle()
        found = {}
        for kind, version in kinds.items():
            for namespace in (self.namespace, self.web):
                path = self.plane.collection_of(thing(version, kind, "", namespace))
                for obj in self.plane.request("GET", f"{path}?labelSelector=owner!=helm")["items"]:
                    found[f"{kind}/{obj['metadata']['name']}"] = {"apiVersion": version, "kind": kind, **obj}
        found.pop("ConfigMap/kube-root-ca.crt", None)
        return found

    def running(self):
        """Return each object's uid and content. A restart makes a new ReplicaSet, whose size is slow to settle."""
        return {
            key: {"uid": obj["metadata"]["uid"], **({} if obj["kind"] == "ReplicaSet" else content(obj))}
            for key, obj in self.objects().items()
        }

    def hooks_run(self):
        return [name.split("-")[1] for name in self.jobs_run()]

    def unsealed(self, key):
        sealed_secrets = self.objects({"SealedSecret": "bitnami.com/v1alpha1"}).values()
        return {f"Secret/{each['metadata']['name']}": key.unseal(each) for each in sealed_secrets}

    def compare_until(self, condition, *applications):
        def has_come_about():
            self.argocd.compare(*applications)
            return condition()

        wait_for(has_come_about, f"Argo CD to act on {applications}")


@dataclass
class User:
    """Has a project, and one kubeconfig with a context for each cluster."""

    project: Project
    sites: dict[str, Site]
    home: Path
    keys: dict[str, SealingKey] = field(default_factory=dict)
    printed: str = ""

    def run(self, *args, status=0):
        result = self.project.run(*args, status=status)
        self.printed += result.output
        return result.stdout

    def shell(self, script):
        env = self.sites["dev"].plane.env | {"HOME": str(self.home), "KUBECONFIG": str(self.project.kubeconfig)}
        done = subprocess.run(["sh", "-ec", script], cwd=self.project.root, env=env, capture_output=True, text=True)
        self.printed += done.stdout + done.stderr
        assert done.returncode == 0, done.stdout + done.stderr

    def write_kubeconfig(self):
        planes = {name: site.plane for name, site in self.sites.items()}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {"name": name, "cluster": {"server": plane.url, "certificate-authority": str(plane.ca)}}
                for name, plane in planes.items()
            ],
            "users": [{"name": name, "user": {"token": plane.token}} for name, plane in planes.items()],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}} for name in planes],
            "current-context": "dev",
        }
        self.project.kubeconfig.write_text(json.dumps(config))

    def commit_and_sync(self, *envs):
        self.run("commit")
        with ThreadPoolExecutor() as pool:
            assert not any(pool.map(lambda env: self.sites[env].argocd.sync(self.project.root, env), envs))
        for env in envs:
            assert not self.sites[env].argocd.out_of_sync()

    def running(self, *envs):
        return {env: self.sites[env].running() for env in envs}


@pytest.fixture
def sites(cluster, real_argocd, argocd_crds, public_crd, namespace, tmp_path_factory):
    """The shared cluster as `dev`, and three of the test's own. `spare` stays empty until the rebuild."""
    sealed_secrets = public_crd("sealedsecret", custom_kind("bitnami.com", "SealedSecret", version="v1alpha1"))
    names = (*ENVS, "spare")
    directories = {name: (tmp_path_factory.mktemp(name), tmp_path_factory.mktemp("argocd")) for name in names}
    with ExitStack() as everything:
        everything.callback(real_argocd.forget)
        stacks = {name: everything.enter_context(ExitStack()) for name in names}

        def start(name):
            stack, plane, applier = stacks[name], cluster, real_argocd
            if name != "dev":
                plane = stack.enter_context(control_plane(directories[name][0]))
                applier = stack.enter_context(argocd(plane, directories[name][1], argocd_crds))
            plane.await_established(plane.apply(sealed_secrets, "lab"))
            return Site(plane, applier, namespace, stack.enter_context(finishing_jobs(plane, namespace)), stack.close)

        with ThreadPoolExecutor() as pool:
            started = dict(zip(names, pool.map(start, names), strict=True))
        yield started


@pytest.mark.xdist_group("argocd")
def test_three_clusters_go_from_coverage_to_a_rebuild(sites, tmp_path):
    (tmp_path / "platform").mkdir()
    user = User(Project(tmp_path / "platform", tmp_path / "kubeconfig"), sites, tmp_path)
    user.write_kubeconfig()
    with http_repository(tmp_path / "charts") as repository:
        archive = repository.publish(CHART, "1.0.0")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda env: install_by_hand(sites[env], env, archive), ENVS))
        before = user.running(*ENVS)

        adopt_every_cluster(user, repository.url)
        retire_helm_and_factor(user)
        assert not oracle.changes(before, user.running(*ENVS))
        assert [sites[env].hooks_run() for env in ENVS] == [[], [], []]

        repository.publish(CHART, "1.1.0")
        upgrade_dev_and_promote_to_prod(user)
    assert not oracle.changes(before["staging"], sites["staging"].running())
    assert sites["staging"].hooks_run() == []

    bring_back_a_hotfix(user)
    secret_values = {value for env in ENVS for value in values_of_secrets(sites[env])}
    rebuild_prod(user)

    assert len(secret_values) == 3 * 3 + 2  # the upgrade has added one in two clusters
    everything = all_that_is_kept(user.project) + user.printed.encode()
    assert b"prod.store.example.com" in everything
    assert [value for value in secret_values if value in everything or base64.b64encode(value) in everything] == []


def install_by_hand(site, env, archive):
    """Each cluster has its own sizes, hosts and passwords, and the web app is newest in dev."""
    replicas = ENVS.index(env) + 1
    values = f"--set=replicas={replicas},host={env}.store.example.com,currency=EUR,paymentToken={uuid4().hex}"
    site.plane.run("helm", "install", "store", archive, "-n", site.namespace, "--create-namespace", values)
    site.plane.kubectl("create", "namespace", site.web)
    for command in (
        f"create secret generic mail --from-literal=PASSWORD={uuid4().hex}",
        f"create deployment web --image=example.com/web:1.{5 - replicas} --replicas={replicas}",
        "set env deployment/web --from=secret/mail",
    ):
        site.plane.kubectl("-n", site.web, *command.split())
    assert site.hooks_run() == ["setup"]


def coverage_of(user, *args):
    site = user.sites["prod"]
    report = json.loads(user.run("coverage", *args, "-n", site.namespace, "-n", site.web, "--format=json"))
    return report["managed"], report["unmanaged"]


def adopt_every_cluster(user, charts_url):
    made_by_people = 2 + sum(not key.startswith("ReplicaSet/") for key in user.sites["prod"].objects())  # 2 Namespaces
    assert coverage_of(user, "--context=prod") == (0, made_by_people)
    for env in ENVS:
        site, overlay = user.sites[env], f"overlays/{env}/overlay.yaml"
        user.run("init", env, "--applier=argocd", f"--context={env}", f"--repo-url={user.project.root.as_uri()}")
        (user.home / env).mkdir()
        user.keys[env] = new_sealing_key(user.home / env)
        user.project.write(f"overlays/{env}/sealing.pem", user.keys[env].certificate)
        user.project.write(overlay, user.project.read(overlay) + "secrets: sealed\nsealing: {cert: sealing.pem}\n")
        report = user.run("adopt", env, "-n", site.namespace, "-n", site.web, "--charts", "--helm-repo", charts_url)
        assert "no restarts, no removals" in report
        for command in re.findall(r"^  (kubectl annotate .*)", report, re.MULTILINE):
            site.plane.run("sh", "-c", command)
    user.commit_and_sync(*ENVS)
    assert coverage_of(user, "prod") == (made_by_people, 0)  # each SealedSecret counts in place of its Secret
    for env in ENVS:
        check_secrets_are_sealed_as_they_are_live(user, env)


def check_secrets_are_sealed_as_they_are_live(user, env):
    site = user.sites[env]
    sealed, live = site.unsealed(user.keys[env]), site.objects({"Secret": "v1"})
    assert {key: obj["data"] for key, obj in sealed.items()} == {key: obj["data"] for key, obj in live.items()}


def retire_helm_and_factor(user):
    """Helm keeps its release in staging."""
    for env in ("dev", "prod"):
        site = user.sites[env]
        user.shell(user.run("helm", "retire", env))
        assert site.plane.run("helm", "list", "-n", site.namespace, "--short") == ""
        user.run("observe", env)
    user.run("factor")
    assert user.project.files("templates") and user.project.files("overlays/_base/values")
    user.commit_and_sync(*ENVS)


def upgrade_dev_and_promote_to_prod(user):
    """Staging is passed over, and Argo CD there sees both commits."""
    before = user.running(*ENVS)
    mend_the_charts_secret(user, user.run("helm", "upgrade", "dev", "store"))
    user.commit_and_sync(*ENVS)
    check_is_upgraded(user, "dev", before["dev"])
    assert not oracle.changes(before["prod"], user.sites["prod"].running())

    mend_the_charts_secret(user, user.run("promote", "dev", "prod"))
    user.commit_and_sync(*ENVS)
    check_is_upgraded(user, "prod", before["prod"])
    web = user.sites["prod"].objects()["Deployment/web"]
    assert (container_of(web)["image"], web["spec"]["replicas"]) == ("example.com/web:1.4", 3)


def mend_the_charts_secret(user, report):
    assert re.search(r"Hooks that the next sync runs:\n  Job \S+/store-migrate-", report)
    [(mend, seal)] = re.findall(r"^ +gitops-gen (helm secrets .*) \| sh && gitops-gen (.*)", report, re.MULTILINE)
    user.shell(user.project.run(*mend.split()).stdout)  # the one output that may hold a Secret's value
    user.run(*seal.split())
    user.run("diff", "--fail-on=chart-secret")


def check_is_upgraded(user, env, before):
    site = user.sites[env]
    after = site.running()
    assert site.hooks_run() == ["migrate"]
    container = container_of(after["Deployment/store"])
    assert container["image"] == "example.com/store:1.1.0"
    assert "env" not in container  # the new chart drops the only variable, which Helm once held
    assert after["Deployment/store"]["spec"]["replicas"] == before["Deployment/store"]["spec"]["replicas"]
    assert after["ConfigMap/store"] == before["ConfigMap/store"]
    passwords = dict(after["Secret/store"]["data"])
    assert passwords.pop("SESSION_KEY")
    assert passwords == before["Secret/store"]["data"]
    check_secrets_are_sealed_as_they_are_live(user, env)


def bring_back_a_hotfix(user):
    dev, prod = user.sites["dev"], user.sites["prod"]
    # Argo CD undoes an edit even without self-heal, if the branch has moved since the app's last sync.
    template = dev.running()["Deployment/web"]["spec"]["template"]
    dev.plane.kubectl("-n", dev.web, "set", "image", "deployment/web", "web=example.com/web:1.4.1")
    dev.compare_until(lambda: dev.running()["Deployment/web"]["spec"]["template"] == template, f"dev-{dev.web}")

    user.project.git("commit", "--allow-empty", "--message=Move the branch for prod too")
    applications = {"prod-store", f"prod-{prod.web}"}
    for application in applications:
        follow_the_how_to(user, "Pause an app", application)
    prod.plane.kubectl("-n", prod.namespace, "scale", "deployment/store", "--replicas=7")
    prod.plane.kubectl("-n", prod.namespace, "patch", "configmap/store", "-p", '{"data": {"LOG_LEVEL": "debug"}}')
    prod.plane.kubectl("-n", prod.web, "set", "image", "deployment/web", "web=example.com/web:1.4.1")
    prod.plane.kubectl("-n", prod.web, "set", "resources", "deployment/web", "--limits=memory=1Gi")
    prod.compare_until(lambda: set(prod.argocd.out_of_sync()) == applications, *applications)
    fixed, others = prod.running(), user.project.files("manifests/dev") | user.project.files("manifests/staging")
    assert fixed["Deployment/store"]["spec"]["replicas"] == 7

    user.run("plan", "prod", status=1)
    user.run("adopt", "prod", "--refresh")
    assert not user.project.files("overlays/prod/patches/store")  # the chart has a value for each
    user.run("commit")
    for application in applications:
        follow_the_how_to(user, "Resume an app", application)
    user.commit_and_sync("prod")
    assert not oracle.changes(fixed, prod.running())
    assert others == user.project.files("manifests/dev") | user.project.files("manifests/staging")
    user.run("plan", "prod")


def follow_the_how_to(user, heading, application):
    page = (REPOSITORY / "docs/how-to/bring-a-hotfix-back.md").read_text()
    section = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    script = "\n".join(step.text for step in steps_in(section))
    assert "prod-shop" in script
    user.shell(script.replace("prod-shop", application).replace("kubectl ", "kubectl --context=prod "))


def rebuild_prod(user):
    old = user.sites["prod"].objects()
    user.sites["prod"].shut_down()
    new = user.sites["prod"] = user.sites.pop("spare")
    user.write_kubeconfig()

    user.run("observe", "prod", "--new-cluster")
    user.run("plan", "prod", "--fail-on=dangling,not-served,chart-secret")
    user.commit_and_sync("prod")
    for secret in new.unsealed(user.keys["prod"]).values():
        new.plane.create(secret, "controller")
    assert new.hooks_run() == ["setup"]
    assert not oracle.changes(without_history(old), without_history(new.objects()))

    user.run("observe", "prod")
    user.commit_and_sync("prod")
    assert new.hooks_run() == []
    user.run("plan", "prod")
    user.run("render", "--check")


def without_history(objects):
    """Return the objects' content, without old ReplicaSets and the address that a cluster gives to a Service."""
    kept = {key: content(obj) for key, obj in objects.items() if not key.startswith("ReplicaSet/")}
    spec = kept["Service/store"]["spec"]
    kept["Service/store"]["spec"] = {key: value for key, value in spec.items() if not key.startswith("clusterIP")}
    return kept


def values_of_secrets(site):
    secrets = site.objects({"Secret": "v1"}).values()
    return [base64.b64decode(value) for secret in secrets for value in secret["data"].values()]


def all_that_is_kept(project):
    """Return every object in git's history, and every file in the project, with `.gitops-gen/` and charts unpacked."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    history = subprocess.run(command, cwd=project.root, check=True, capture_output=True).stdout
    assert any((project.root / ".gitops-gen/cache").iterdir())
    files = [path.read_bytes() for path in project.root.rglob("*") if path.is_file()]
    return b"\n".join([history, *(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for data in files)])
