"""The manual's links lead somewhere, and the examples of its how-tos work and print what they show."""

import json
import os
import re
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from lab import blog, shop
from lab.charts import http_repository
from lab.flux import Flux
from lab.installed_flux import InstalledFlux
from lab.processes import wait_for
from tests.apps.own_applications import create_default_project, point_at_output, users_application
from tests.secrets.keys import new_sealing_key
from tests.support import REPOSITORY, Project, config_map, custom_kind, deployment, thing
from tests.transcripts import WAIT_FOR_SYNC, install_flux_crds, shell_in_clone, steps_in, sync_from_remote

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
HOW_TOS = REPOSITORY / "docs/how-to"
START_PROJECT = ("cd platform", "gitops-gen init prod --applier flux")


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links_in(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    return [child.attrs["href"] for child in inline if child.type == "link_open"]


def anchors_in(page):
    """Give the anchors that GitHub makes from the headings."""
    tokens = tokens_of(page)
    titles = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def is_broken(page, link):
    url = urlsplit(link)
    if url.scheme:
        return False
    target = page.parent / url.path if url.path else page
    if not target.exists():
        return True
    return bool(url.fragment) and url.fragment not in anchors_in(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in links_in(page) if is_broken(page, link)] == []


def test_every_file_that_the_architecture_page_names_exists():
    text = (REPOSITORY / "docs/architecture.md").read_text()
    paths = re.findall(r"`((?:gen|lab|tests|templates)/[^`]*)`", text)
    assert paths
    assert [path for path in paths if not (REPOSITORY / path).exists()] == []


def examples_of(how_to):
    """Give the sections whose headings start with "Example"."""
    sections = re.split(r"^(?=## )", (HOW_TOS / f"{how_to}.md").read_text(), flags=re.MULTILINE)
    examples = "".join(section for section in sections if section.startswith("## Example"))
    assert any(steps_in(examples))
    return examples


# Each of these brings about the state that a how-to says its example starts from.


def nothing_installed(plane, shell, sync):
    pass


def adopted_shop(plane, shell, sync):
    shop.install(plane)
    shell.check("gitops-gen adopt prod -n shop", "gitops-gen commit --push")
    sync()


def shop_under_a_policy(plane, shell, sync):
    adopted_shop(plane, shell, sync)
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["*"], "resources": ["deployments"]}
    validation = {"expression": "object.spec.replicas >= 2", "message": "run at least two replicas"}
    specs = {
        "ValidatingAdmissionPolicy": {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]},
        "ValidatingAdmissionPolicyBinding": {"policyName": "two-replicas", "validationActions": ["Deny"]},
    }
    for kind, spec in specs.items():
        plane.create(thing("admissionregistration.k8s.io/v1", kind, "two-replicas", None, spec=spec))
    probe = "kubectl create deployment probe --image=a --dry-run=server"
    wait_for(lambda: "two-replicas" in shell.run(probe)[1], "the policy")


def shop_with_a_certificate(plane, shell, sync):
    adopted_shop(plane, shell, sync)
    define(plane, custom_kind("bitnami.com", "SealedSecret", version="v1alpha1"))
    certificate = plane.directory / "sealing.pem"
    certificate.write_text(new_sealing_key(plane.directory).certificate)
    shell.check(f"cp {certificate} overlays/prod")


def shop_with_external_secrets(plane, shell, sync):
    adopted_shop(plane, shell, sync)
    group = "external-secrets.io"
    define(plane, custom_kind(group, "ExternalSecret"), custom_kind(group, "PushSecret", version="v1alpha1"))


def old_owner(plane, shell, sync):
    define(plane, custom_kind("example.com", "Shop"), custom_kind("example.com", "Storefront"))
    plane.kubectl("create", "namespace", "shop")
    owner = plane.create(thing("example.com/v1", "Shop", "main", spec={"currency": "EUR"}))
    reference = {"apiVersion": "example.com/v1", "kind": "Shop", "name": "main", "uid": owner["metadata"]["uid"]}
    plane.create(deployment(metadata={"ownerReferences": [reference | {"controller": True}]}), "shop-operator")
    plane.settle()


def project_of_a_lost_cluster(plane, shell, sync):
    lost = [
        thing("v1", "Namespace", "kube-system", None, {"uid": "the-lost-cluster"}),
        thing("v1", "Namespace", "shop", None),
        custom_kind("example.com", "Storefront"),
        thing("example.com/v1", "Storefront", "main", metadata={"uid": "the-lost-owner"}),
        deployment(),
    ]
    dump = plane.directory / "lost.json"
    dump.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": lost}))
    shell.check(
        "echo 'apps: {shop: {owner: {apiVersion: example.com/v1, kind: Storefront, name: main}}}'"
        " >> overlays/prod/overlay.yaml",
        f"gitops-gen adopt prod -A --from {dump} --complete",
        "grep -r the-lost-owner manifests",
        "gitops-gen commit --push",
    )


def odlm_kinds(plane, shell, sync):
    registry = custom_kind("operator.ibm.com", "OperandRegistry", version="v1alpha1")
    registry["metadata"]["name"] = "operandregistries.operator.ibm.com"
    registry["spec"]["names"]["plural"] = "operandregistries"
    define(
        plane,
        registry,
        custom_kind("operator.ibm.com", "OperandRequest", version="v1alpha1"),
        custom_kind("operators.coreos.com", "Subscription", version="v1alpha1"),
        custom_kind("operators.coreos.com", "OperatorGroup"),
    )
    plane.kubectl("create", "namespace", "services")


def installed_operator(plane, shell, sync):
    define(plane, custom_kind("olm.operatorframework.io", "ClusterExtension", "Cluster"))
    spec = {"namespace": "cache", "source": {"sourceType": "Catalog", "catalog": {"packageName": "cache"}}}
    status = {"install": {"bundle": {"name": "cache.v1.0.0", "version": "1.0.0"}}}
    plane.create(thing("olm.operatorframework.io/v1", "ClusterExtension", "cache", None, spec=spec, status=status))
    catalog = REPOSITORY / "overlays/operators/catalog"
    shell.check("mkdir overlays/prod/catalogs", f"cp -r {catalog} overlays/prod/catalogs/community")


def define(plane, *crds):
    for crd in crds:
        plane.await_established(plane.apply(crd, "lab"))


WITHOUT_A_CLUSTER = ["run-instances-for-teams", "set-up-ci", "set-up-gitlab", "update-with-renovate"]
WITH_HELM_AND_KUSTOMIZE = ["add-an-app"]
WITH_A_RELEASE = "take-over-from-helm"
WITH_FLUX_INSTALLED = "rename-or-retire-an-app"
WITH_RELEASE_FILES = "use-release-files"  # which tests/vendors/ follows
WITH_ARGO_CD = "use-an-existing-argo-cd"
ON_A_CLUSTER = {
    "ask-the-server": shop_under_a_policy,
    "bring-a-hotfix-back": adopted_shop,
    "hand-over-an-owner": old_owner,
    "keep-secrets-in-git": adopted_shop,
    "rebuild-a-cluster": project_of_a_lost_cluster,
    "run-several-clusters": nothing_installed,
    "seal-secrets": shop_with_a_certificate,
    "share-a-subscription": odlm_kinds,
    "turn-on-pruning": adopted_shop,
    "upgrade-an-operator": installed_operator,
    "use-a-secret-store": shop_with_external_secrets,
    "use-components": nothing_installed,
}


def test_no_how_to_goes_untested():
    tested = {*WITHOUT_A_CLUSTER, *WITH_HELM_AND_KUSTOMIZE, *ON_A_CLUSTER, WITH_A_RELEASE}
    tested |= {WITH_FLUX_INSTALLED, WITH_ARGO_CD, WITH_RELEASE_FILES}
    assert {page.stem for page in HOW_TOS.glob("*.md")} == tested


def follow_without_a_cluster(how_to, home):
    with shell_in_clone(home, os.environ) as shell:
        shell.check(*START_PROJECT)
        shell.follow(examples_of(how_to), {})


@pytest.mark.parametrize("how_to", WITHOUT_A_CLUSTER)
def test_the_example_works_without_a_cluster(how_to, tmp_path):
    follow_without_a_cluster(how_to, tmp_path)


@pytest.mark.parametrize("how_to", WITH_HELM_AND_KUSTOMIZE)
def test_the_example_works_with_helm_and_kustomize(how_to, programs, tmp_path):
    follow_without_a_cluster(how_to, tmp_path)


@pytest.mark.parametrize("how_to", ON_A_CLUSTER)
def test_the_example_works_on_a_cluster(how_to, empty_cluster, tmp_path):
    install_flux_crds(empty_cluster)
    flux = Flux(empty_cluster, age_key=tmp_path / "age.key")
    with shell_in_clone(tmp_path, empty_cluster.env) as shell:

        def sync():
            sync_from_remote(shell, flux, tmp_path)

        shell.check(*START_PROJECT)
        ON_A_CLUSTER[how_to](empty_cluster, shell, sync)
        shell.follow(examples_of(how_to), {WAIT_FOR_SYNC: sync})


def test_the_example_works_on_a_helm_release(empty_cluster, tmp_path):
    install_flux_crds(empty_cluster)
    flux = Flux(empty_cluster)
    with http_repository(tmp_path / "charts") as repository, shell_in_clone(tmp_path, empty_cluster.env) as shell:
        blog.install(empty_cluster, repository)
        shell.check(f"helm repo add example {repository.url}", *START_PROJECT)
        shell.follow(examples_of(WITH_A_RELEASE), {WAIT_FOR_SYNC: lambda: sync_from_remote(shell, flux, tmp_path)})


def test_the_example_works_with_flux_installed(empty_cluster, tmp_path):
    install_flux_crds(empty_cluster)
    flux = InstalledFlux(empty_cluster, "flux-system")
    with shell_in_clone(tmp_path, empty_cluster.env) as shell:

        def sync():
            shell.check("rm -rf ~/applied", "git clone ~/remote.git ~/applied")
            flux.sync(tmp_path / "applied")

        shell.check(*START_PROJECT)
        adopted_shop(empty_cluster, shell, sync)
        shell.follow(examples_of(WITH_FLUX_INSTALLED), {WAIT_FOR_SYNC: sync})
    assert set(flux.kustomizations()) == {"gitops-gen-prod", "prod-store"}


@pytest.mark.xdist_group("argocd")
def test_the_example_works_with_an_application_of_the_users_own(cluster, under_argocd, tmp_path):
    argocd, project = under_argocd.applier, Project(tmp_path / "platform")

    def point():
        point_at_output(cluster, "blog", "blog")
        assert not argocd.settle(project.root, "blog")

    with shell_in_clone(tmp_path, cluster.env) as shell:
        shell.check("cd platform", "gitops-gen init prod --applier argocd")
        shell.check("kubectl create namespace blog")
        cluster.create(config_map(namespace="blog"))
        project.write("blog/web.yaml", deployment(namespace="blog"))
        project.write("blog/mail.yaml", thing("v1", "Secret", "mail", "blog", stringData={"user": "blog"}))
        project.commit_all()
        create_default_project(cluster)
        cluster.create(users_application("blog", project, "blog", syncPolicy={"automated": {"prune": True}}))
        assert not argocd.settle(project.root, "blog")
        stand_in = "# Point the Application at manifests/prod/apps/blog, and wait for the sync."
        shell.follow(examples_of(WITH_ARGO_CD), {stand_in: point})


def test_the_advice_for_a_conflict_in_the_lock_finishes_a_real_merge(empty_cluster, tmp_path):
    page = (REPOSITORY / "docs/troubleshooting.md").read_text()
    advice = page.partition("### cluster.lock has a merge conflict")[2].partition("###")[0]
    for namespace in ("a", "b"):
        empty_cluster.kubectl("create", "namespace", namespace)
    empty_cluster.create(deployment(namespace="a"))
    empty_cluster.create(thing("v1", "ConfigMap", "settings", "b"))
    with shell_in_clone(tmp_path, empty_cluster.env) as shell:
        shell.check(*START_PROJECT, "git add .", "git commit --message Init")
        for namespace in ("a", "b"):
            shell.check(f"git switch -c {namespace} main", f"gitops-gen adopt prod -n {namespace}", "gitops-gen commit")
        _, printed = shell.run("git merge a")
        assert "Merge conflict in overlays/prod/cluster.lock" in printed
        assert "Merge conflict in manifests/prod/" in printed
        shell.check("sed -i -E '/^(<{7}|={7}|>{7})/d' overlays/prod/state/adopted/*")

        shell.follow(advice, {})
        shell.check("gitops-gen render --check", "git merge-base --is-ancestor a HEAD", "! git grep '<<<<<<<'")
        assert shell.run("ls manifests/prod/apps") == (0, "a\nb\n")
