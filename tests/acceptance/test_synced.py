"""Public installations and the shipped templates end up Synced in a real Argo CD, with nothing left to plan."""

from contextlib import contextmanager

import pytest

from gen import workflows
from lab import argocd
from tests.acceptance.installs import files_of, install
from tests.support import custom_kind, revisions
from tests.templates.kabanero_operator import HOST, ROUTE_KIND, TEKTON
from tests.vendors.files import add_release
from tests.vendors.knative import own_release


@pytest.fixture
def start_argocd(new_project, empty_cluster, argocd_crds, tmp_path):
    """Starts an Argo CD on the test's own control plane, and gives a project that it syncs."""

    @contextmanager
    def start():
        project = new_project(empty_cluster, "argocd")
        project.configure(repo={"url": project.root.as_uri()})
        with argocd.argocd(empty_cluster, tmp_path, argocd_crds) as project.applier:
            yield project

    return start


def check_synced(project):
    assert project.applier.out_of_sync() == {}
    project.plan("--fail-on=difference,lingering", status=0)


@pytest.mark.parametrize(
    ("group", "route"),
    [
        ("all-others", "client-side"),
        pytest.param("all-others", "create", marks=pytest.mark.exhaustive),
        ("openebs-1.12", "server-side"),
        ("openebs-2.12", "create"),
    ],
)
def test_public_installs_are_synced_after_adoption(public_data, empty_cluster, start_argocd, group, route):
    for path in files_of(public_data, group):
        assert install(empty_cluster, path, route)
    with start_argocd() as project:
        history = revisions(empty_cluster)
        access = workflows.Access(kubeconfig=empty_cluster.kubeconfig)
        for ask_server in (True, False):
            result = workflows.adopt(
                "prod",
                all_namespaces=True,
                ask_server=ask_server,
                dry_run=ask_server,
                access=access,
                directory=project.root,
            )
            assert result.taken
            assert result.verdict.differences == []
            assert [note for note in result.verdict.notes if note.code != "server-warning"] == []
        project.sync()
        check_synced(project)
        assert revisions(empty_cluster) == history


def test_the_shipped_templates_are_synced(empty_cluster, start_argocd, public_crd):
    for name, stand_in in {
        "consolelink": custom_kind("console.openshift.io", "ConsoleLink", "Cluster"),
        "knativeeventing": custom_kind("operator.knative.dev", "KnativeEventing", version="v1beta1"),
    }.items():
        crd = public_crd(name, stand_in)
        crd["spec"].pop("conversion", None)  # no operator runs here to serve the webhook
        empty_cluster.await_established(empty_cluster.apply(crd, "lab"))
    empty_cluster.await_established(empty_cluster.apply(ROUTE_KIND, "lab"))
    empty_cluster.create(TEKTON)
    apps = {
        "kabanero": {"template": "kabanero", "values": {"landingHost": HOST}, "instances": {"team-a": {}}},
        "knative-eventing": {"template": "knative-eventing", "values": {"version": "0.14.2"}},
        "openebs": {"template": "openebs"},
    }
    with start_argocd() as project:
        for name in apps:
            project.run("init", "prod", "--template", name)
        add_release(project, "knative-eventing", "0.14.2", own_release("0.14.2"))
        project.configure(apps=apps)
        project.run("observe", "prod")
        assert "dangling" not in project.run("plan", "prod", status=1).stdout
        project.sync(may_fail=True)  # until the CRDs are served
        project.applier.await_all_synced(len(apps) + 1)
        check_synced(project)
        project.run("observe", "prod")  # which adds the references to the owners
        project.sync()
        check_synced(project)
