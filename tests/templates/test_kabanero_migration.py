"""Upstream's default install becomes a Config and a Team, by the commands that open the template's page."""

from lab.flux import Flux
from lab.processes import wait_for
from tests.oracle import changes
from tests.ownership.conftest import install_kinds, reference
from tests.secrets.keys import new_sealing_key
from tests.support import REPOSITORY, Project, config_map, content, deployment, revisions
from tests.templates import kabanero_operator as operator
from tests.templates.kabanero_operator import CONTROLLER, STACKS, kabanero
from tests.transcripts import WAIT_FOR_SYNC, install_flux_crds, opening_of, shell_in_clone, sync_from_remote

PAGE = REPOSITORY / "docs/templates/kabanero.md"
STOP_THE_OPERATOR = "# Stop the Kabanero operator: delete its Subscription, and then its ClusterServiceVersion."
DOWNLOAD = "# Download the dashboard's release file into that directory."
DASHBOARD = deployment("tekton-dashboard", None)
SPEC = {"version": "0.9.1", "targetNamespaces": ["dev", "live"], "stacks": STACKS}
ROUTE_KEY = r"\['tls'\]\['(key|certificate)'\]"
# Where the template's objects are not upstream's. The controller's image is a digest there, too.
ON_PURPOSE = [
    ROUTE_KEY,
    r"\['clusterIPs?'\]",
    r"\['labels'\]\['app\.kubernetes\.io/",
    r"\['initContainers'\]\[0\]\['args'\]\[1\]",  # ours gives openssl the password in another way
]


def test_the_default_kabanero_migrates_with_nothing_lost(public_data, public_crd, empty_cluster, tmp_path):
    plane, project = empty_cluster, Project(tmp_path / "platform", empty_cluster.kubeconfig)
    install_flux_crds(plane)
    install_kinds(plane, [*operator.upstream_kinds(public_data), operator.ROUTE_KIND, public_crd("consolelink", None)])
    for name in ("kabanero", "dev", "live", "tekton-pipelines"):
        plane.create(operator.TEKTON | {"metadata": {"name": name}})
    old = plane.create(kabanero(metadata={"finalizers": ["kabanero.io.kabanero-operator"]}, **SPEC))
    installed = operator.install(plane, public_data, old, new_sealing_key(tmp_path))
    history = revisions(plane)
    upstreams_rights = rights_of_the_parts(plane, "kabanero")
    assert ("create", "triggers.tekton.dev", "triggertemplates", "") in upstreams_rights[1]

    project.applier = Flux(plane)
    with shell_in_clone(tmp_path, plane.env) as shell:
        stand_ins = {
            STOP_THE_OPERATOR: lambda: None,  # none runs here
            DOWNLOAD: lambda: project.write("releases/tekton-dashboard/0.6.1/release.yaml", DASHBOARD),
            WAIT_FOR_SYNC: lambda: sync_from_remote(shell, project.applier, tmp_path),
        }
        shell.check("cd platform", "gitops-gen init prod --applier flux")
        shell.follow(opening_of(PAGE), stand_ins)
        shell.follow(PAGE.read_text().partition("## Add a cluster-wide part")[2], stand_ins)
    dashboard = plane.get(deployment("tekton-dashboard", "tekton-pipelines"))
    assert [each["kind"] for each in dashboard["metadata"]["ownerReferences"]] == ["Config"]
    history |= revisions(plane, "tekton-pipelines")
    for step in ("step 3 of 4", "loses its protection", "leaves git"):
        project.sync()
        report = project.run("observe", "prod").stdout
        assert step in report
        assert "held by" not in report

    canary = plane.create(config_map("canary", "kabanero", {"ownerReferences": [reference(old)]}))
    project.sync()
    wait_for(lambda: not plane.get(canary), "the collector to delete what the old owner still had")
    assert "handover" not in project.run("observe", "prod").stdout
    project.plan(status=0)
    assert revisions(plane) == history
    owners = {}
    for before in installed:
        after = plane.get(before)
        assert after["metadata"]["uid"] == before["metadata"]["uid"]
        assert not changes(content(before), content(after), ignore=[ROUTE_KEY])
        references = after["metadata"].get("ownerReferences", ())
        owners[after["kind"], after["metadata"]["name"]] = [each["kind"] for each in references]
    assert owners["Deployment", "kabanero-landing"] == owners["Route", "kabanero-landing"] == ["Config"]
    assert owners["Deployment", CONTROLLER] == owners["Stack", "nodejs"] == ["Team"]
    assert plane.get(project.output()["Team/kabanero"])["spec"] == SPEC | {"repositoryType": "appsody"}
    assert not any(b"PRIVATE KEY" in text for text in project.files().values())
    assert rights_of_the_parts(plane, "kabanero") == upstreams_rights

    # Patches have kept upstream's objects so far. Without them, all that the accounts may do is the template's.
    app = {"template": "kabanero", "values": {"landingHost": operator.HOST}, "instances": {"kabanero": {}, "new": {}}}
    project.configure(apps={"kabanero": app})
    project.run("render")
    project.sync()
    assert rights_of_the_parts(plane, "new") == upstreams_rights
    rendered = {identity(obj): obj for obj in project.documents("manifests/prod/apps").values()}
    for upstreams in installed:
        if upstreams["kind"] in ("Deployment", "Service", "Route"):
            ours = rendered[identity(upstreams)] | {"metadata": {"name": "fresh", "namespace": "kabanero"}}
            ignored = [*ON_PURPOSE, r"\['image'\]"] if upstreams["metadata"]["name"] == CONTROLLER else ON_PURPOSE
            assert not changes(upstreams["spec"], plane.apply(ours, "lab", dry_run=True)["spec"], ignored)


def identity(obj):
    return obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]


def rights_of_the_parts(plane, team):
    """Give the rights of a team's stack controller at home, beside Tekton and elsewhere, and the landing page's."""
    of_controller = [operator.rights(plane, team, CONTROLLER, where) for where in (team, "tekton-pipelines", "dev")]
    return [*of_controller, operator.rights(plane, "kabanero", "kabanero-landing", "dev")]
