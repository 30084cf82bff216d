"""Other people's charts, installed by the real Helm."""

import base64
import json
import re
import shutil
from contextlib import ExitStack

import pytest
from ruamel.yaml import YAML

from gen import workflows
from lab import argocd
from lab.jobs import finishing_jobs
from tests import oracle
from tests.helm.releases import assert_not_in_project, helm, overlay_of, retire
from tests.support import content, revisions

# No pod runs here, so the webhook could never answer.
NO_WEBHOOK = {"controller": {"admissionWebhooks": {"failurePolicy": "Ignore"}}}
OLD_NGINX, NEW_NGINX = "ingress-nginx-4.14.5", "ingress-nginx-4.15.1"
WITH_HELM_3 = ("bitnami-redis", "longhorn", "prometheus")
WORKLOADS = "deployments,statefulsets,daemonsets"
OUR_MARKS = r"\['(gitops-gen|kustomize\.toolkit\.fluxcd\.io|argocd\.argoproj\.io|meta\.helm\.sh)/"


def chart_directories(public_data):
    return {path.parent.name: path for path in sorted(public_data.glob("charts/*/chart"))}


def release_name(directory_name):
    return re.sub(r"^bitnami-|-[\d.]+$", "", directory_name)


def values_for(name):
    if name.startswith("ingress-nginx"):
        own_class = {"ingressClassResource": {"name": name}, "replicaCount": 2}
        return {"controller": NO_WEBHOOK["controller"] | own_class}
    return {"bitnami-keycloak": {"auth": {"adminPassword": "Tr0ub4dor-and-3"}}}.get(name)


def items(plane, kinds, *flags):
    return json.loads(plane.kubectl("get", kinds, *flags, "-o", "json"))["items"]


def edit_by_hand(plane, namespace):
    workload = items(plane, WORKLOADS, "-n", namespace)[0]
    plane.kubectl("set", "env", f"{workload['kind']}/{workload['metadata']['name']}", "-n", namespace, "TUNED=yes")


def generated_passwords(plane, directories):
    defaults = "".join(path.read_text() for directory in directories for path in directory.rglob("values.yaml"))
    for secret in items(plane, "secrets", "-A", "--field-selector=type!=helm.sh/release.v1"):
        for value in secret.get("data", {}).values():
            text = base64.b64decode(value).decode()
            if re.fullmatch(r"\w{10,}", text) and text not in defaults:
                yield text


@pytest.mark.parametrize("major", [4, 3])
def test_every_chart_comes_back_as_a_chart_and_its_first_sync_changes_only_metadata(
    public_data, empty_cluster, new_project, repository, tmp_path, major
):
    plane, project = empty_cluster, new_project(empty_cluster)
    directories = {
        name: path for name, path in chart_directories(public_data).items() if major == 4 or name in WITH_HELM_3
    }
    assert len(directories) >= 3
    with finishing_jobs(plane) as new_runs:
        for name, directory in directories.items():
            release = name.replace(".", "-").removeprefix("bitnami-")
            # Traefik's own .helmignore has this file, at which Helm would stop.
            copy = shutil.copytree(directory, tmp_path / name, ignore=shutil.ignore_patterns("kustomization.yaml"))
            archive = repository.repository.publish(copy)
            helm(
                plane,
                "install",
                release,
                archive,
                "-n",
                release,
                "--create-namespace",
                values=values_for(name),
                major=major,
            )
            edit_by_hand(plane, release)
        new_runs()  # Helm's own
        history = revisions(plane)

        access = workflows.Access(kubeconfig=plane.kubeconfig)
        result = workflows.adopt(
            "prod", all_namespaces=True, charts=True, helm_repos=[repository.url], access=access, directory=project.root
        )
        assert [(each.why_not, each.origin, each.held_back) for each in result.releases] == [
            ("", repository.url, {})
        ] * len(directories)
        assert [len(each.patches) for each in result.releases] == [1] * len(directories)
        assert (result.verdict.differences, result.verdict.notes) == ([], ())
        assert {ref.kind.name for ref in result.taken} == {"Namespace"}
        passwords = list(generated_passwords(plane, directories.values()))
        assert passwords
        assert_not_in_project(project, "Tr0ub4dor-and-3", *passwords)

        manifests = list(project.documents("manifests/prod/apps").values())
        before = [plane.get(obj) for obj in manifests]
        project.sync()
        for old, new in zip(before, map(plane.get, manifests), strict=True):
            assert not oracle.changes(content(old), content(new)), old["metadata"]["name"]
            assert old["metadata"]["uid"] == new["metadata"]["uid"]
        assert (revisions(plane), new_runs()) == (history, [])
        assert project.plan("--fail-on=difference,lingering,chart-secret,runs-hook", status=0)["changes"] == {}
        if major == 4:
            output = project.files("manifests")
            assert "Taken from the cluster" not in project.run("adopt", "prod", "--refresh").stdout
            assert project.files("manifests") == output


def by_identity(objects, namespace):
    """Index what is neither a Secret nor a hook."""
    found = {}
    for obj in filter(None, objects):
        marks = obj.get("metadata", {}).get("annotations") or {}
        if obj["kind"] not in ("Secret", "Kustomization") and not {"helm.sh/hook", "gitops-gen/hook"} & marks.keys():
            metadata = {
                key: value or {} for key, value in ({"labels": {}, "annotations": {}} | obj["metadata"]).items()
            }
            metadata.pop("namespace", None)
            found[obj["kind"], metadata["name"]] = obj | {"metadata": metadata}
    return found


def test_every_chart_renders_what_helm_would_install_on_an_empty_cluster(
    public_data, empty_cluster, new_project, repository
):
    for name, directory in chart_directories(public_data).items():
        archive = repository.repository.publish(directory)
        chart = YAML(typ="safe").load(directory / "Chart.yaml")
        project = new_project(empty_cluster)
        project.configure(apps={"demo": repository.app(chart["version"], chart["name"], namespace="default")})
        project.run("helm", "pull")
        project.run("observe", "prod")
        release = json.loads(helm(empty_cluster, "install", "demo", archive, "--dry-run=server", "-o", "json"))
        crds = helm(empty_cluster, "show", "crds", archive)
        reader = YAML(typ="safe")
        reader.allow_duplicate_keys = True
        reader.version = (1, 1)  # in which 0755 is octal
        expected = by_identity([*reader.load_all(release["manifest"]), *reader.load_all(crds)], "default")
        rendered = by_identity(project.documents("manifests/prod/apps").values(), "default")
        assert rendered.keys() == expected.keys(), name
        for key, obj in expected.items():
            assert not oracle.changes(obj, rendered[key], [OUR_MARKS, r"\['checksum/secret"]), (name, key)


@pytest.mark.parametrize("applier", ["flux", "argocd"])
def test_ingress_nginx_upgraded_from_git_equals_a_twin_that_helm_upgraded(
    public_data, empty_cluster, new_project, repository, argocd_crds, tmp_path, applier
):
    plane, directories = empty_cluster, chart_directories(public_data)
    old, new = (repository.repository.publish(directories[name]) for name in (OLD_NGINX, NEW_NGINX))
    project = new_project(plane, applier)
    project.configure(repo={"url": project.root.as_uri()}, applier={"prune": True})
    with ExitStack() as stack:
        new_runs = stack.enter_context(finishing_jobs(plane))
        if applier == "argocd":
            project.applier = stack.enter_context(argocd.argocd(plane, tmp_path, argocd_crds))
        for name in ("ours", "twin"):
            values = values_for("ingress-nginx") | {"nameOverride": "nginx"}
            values["controller"] |= {"ingressClassResource": {"name": name}, "service": {"type": "ClusterIP"}}
            helm(plane, "install", name, old, "-n", name, "--create-namespace", values=values)
        helm(plane, "upgrade", "twin", new, "-n", "twin", values=values)
        new_runs()  # Helm's own

        project.run("adopt", "prod", "-n", "ours", "--charts", "--helm-repo", repository.url)
        project.sync()
        assert new_runs() == []
        retire(project, plane)
        project.run("observe", "prod")
        assert "linger" not in project.run("helm", "upgrade", "prod", "ours").stdout
        assert overlay_of(project)["apps"]["ours"]["helm"]["version"] == "4.15.1"
        review = project.run("diff").stdout
        assert review.startswith("Manifests against main: ingress-nginx 4.14.5 -> 4.15.1. ")
        assert re.search(r"\n  restart Deployment ours/", review)
        assert review.count("only the chart's version labels change") == 1
        project.sync()
        assert [name.rpartition("-")[0] for name in new_runs()] == [
            "ours-nginx-admission-create",
            "ours-nginx-admission-patch",
        ]
        project.plan("--fail-on=difference,lingering", status=0)

    installed = list(filter(None, YAML(typ="safe").load_all(helm(plane, "get", "manifest", "twin", "-n", "twin"))))
    assert len(installed) > 8
    allocated = r"\['(uid|resourceVersion|creationTimestamp|generation|managedFields|status|clusterIPs?)'\]"
    for obj in installed:
        twin = json.loads(json.dumps(plane.get(obj)).replace("twin", "ours"))
        ours = plane.get(twin)
        ours["metadata"].setdefault("annotations", {})
        assert not oracle.changes(twin, ours, [OUR_MARKS, allocated]), obj["kind"]
