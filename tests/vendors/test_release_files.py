"""A vendor's release files as an app's source."""

import json

import pytest

from gen import yaml
from lab.flux import Flux
from tests.acceptance.installs import files_of, install
from tests.support import REPOSITORY, config_map, container_of, custom_kind, deployment, revisions, thing
from tests.transcripts import WAIT_FOR_SYNC, install_flux_crds, opening_of, shell_in_clone, sync_from_remote
from tests.vendors.files import add_release, as_text, configure_app

PAGE = REPOSITORY / "docs/how-to/use-release-files.md"
TUNED = {"resources": {"limits": {"memory": "1Gi"}}}


def with_release(project, objects, version="1.0", **settings):
    add_release(project, "shop", version, objects)
    configure_app(project, "shop", releaseFiles="shop", values={"version": version}, **settings)


def web(version="1.0", namespace="shop", **container):
    return deployment(namespace=namespace, container={"image": f"example.com/web:{version}", **container})


def secret(manager=None, **data):
    entry = {"manager": manager, "operation": "Update", "fieldsV1": {"f:data": {f"f:{key}": {} for key in data}}}
    metadata = {"managedFields": [entry]} if manager else None
    return thing("v1", "Secret", "keys", metadata=metadata, **({"data": data} if data else {}))


def test_a_public_install_with_an_edit_is_adopted_onto_its_own_file(public_data, empty_cluster, tmp_path):
    """This follows the page, to the end of an upgrade."""
    plane = empty_cluster
    file = public_data / "installs/metrics-server/components.yaml"
    install_flux_crds(plane)
    # With no pod behind it, the APIService would only break discovery.
    objects = [obj for _, obj in yaml.load_all(file.read_text(), file.name) if obj["kind"] != "APIService"]
    follow_the_page(plane, tmp_path, objects)


@pytest.mark.exhaustive
def test_the_page_works_with_a_file_of_our_own(empty_cluster, tmp_path):
    install_flux_crds(empty_cluster)
    labelled = {"labels": {"k8s-app": "metrics-server"}}
    account = thing("v1", "ServiceAccount", "metrics-server", "kube-system", labelled)
    follow_the_page(empty_cluster, tmp_path, [account, deployment("metrics-server", "kube-system", labelled)])


@pytest.mark.exhaustive
@pytest.mark.parametrize("route", ["create", "server-side"])
def test_every_public_install_is_adopted_onto_its_file_with_no_patch(public_data, empty_cluster, new_project, route):
    project = new_project(empty_cluster)
    for file in files_of(public_data, "all-others"):
        name = file.parent.name.replace(".", "-")
        add_release(project, name, "1", file.read_text())
        configure_app(project, name, releaseFiles=name, namespace="default", values={"version": "1"})
        assert install(empty_cluster, file, route)
    history = revisions(empty_cluster)
    assert "onto release files, none with a patch" in project.run("adopt", "prod", "-A").stdout
    project.sync()
    project.plan("--fail-on=difference,lingering", status=0)
    assert revisions(empty_cluster) == history


def follow_the_page(plane, home, objects):
    [workload] = [obj for obj in objects if obj["kind"] == "Deployment"]
    (home / "Downloads").mkdir()
    (home / "Downloads/components.yaml").write_text(as_text(objects))
    plane.kubectl("apply", "-f", home / "Downloads/components.yaml")
    plane.kubectl("set", "resources", "-n", "kube-system", "deployment/metrics-server", "--limits=memory=1Gi")
    history = revisions(plane)
    container_of(workload)["image"] = "example.com/metrics-server:0.8.0"
    (home / "Downloads/components-0.8.0.yaml").write_text(as_text(objects))

    flux = Flux(plane)
    with shell_in_clone(home, plane.env) as shell:
        stand_ins = {WAIT_FOR_SYNC: lambda: sync_from_remote(shell, flux, home)}
        shell.check("cd platform", "gitops-gen init prod --applier flux")
        shell.follow(opening_of(PAGE), stand_ins)
        assert revisions(plane) == history
        assert shell.run("git ls-files releases overlays/prod/patches")[1].split() == [
            "overlays/prod/patches/metrics-server/deployment_metrics-server.yaml",
            "releases/metrics-server/0.7.2/components.yaml",
        ]
        shell.follow(PAGE.read_text().partition("## Example")[2], stand_ins)
    upgraded = container_of(plane.get(workload))
    assert (upgraded["image"], upgraded["resources"]["limits"]) == (
        "example.com/metrics-server:0.8.0",
        {"memory": "1Gi"},
    )


def test_an_upgrade_keeps_the_tuning_brings_what_is_new_and_shows_what_has_gone(offline):
    with_release(offline, [web(), config_map("old")])
    report = offline.adopt_dump(web(**TUNED), config_map("old")).stdout
    assert "Adopted 2 objects onto release files, 1 with a patch." in report
    offline.run("commit")

    variables = {"env": [{"name": "MODE", "value": "new"}]}
    with_release(offline, [web("2.0", **variables), custom_kind("example.com")], "2.0")
    offline.run("render")
    assert container_of(offline.output()["Deployment/web"]) == container_of(web("2.0", **TUNED, **variables))
    review = json.loads(offline.run("diff", "--format=json").stdout)
    assert {each["name"]: each["action"] for each in review["changes"]} == {
        "web": "update",
        "old": "delete",
        "widgets.example.com": "create",
    }

    (offline.root / "releases/shop/1.0/install.yaml").unlink()
    offline.run("commit")
    assert offline.git("status", "--short") == ""


def test_a_template_and_the_files_render_side_by_side(offline):
    offline.write("templates/extras/settings.yaml", config_map())
    with_release(offline, [web(namespace=None)], template="extras")
    offline.run("render")
    output = offline.output()
    assert output["ConfigMap/settings"]["metadata"]["labels"]["app.kubernetes.io/version"] == "1.0"
    assert output["Deployment/web"]["metadata"]["labels"] == {"gitops-gen/app": "shop"}
    assert output["Deployment/web"]["metadata"]["namespace"] == "shop"

    offline.write("templates/extras/web.yaml", web())
    assert "templates/extras/web.yaml\n  releases/shop/1.0/install.yaml" in offline.refuses("render")


def test_plain_files_move_onto_the_release_with_their_edits(offline):
    offline.adopt_dump(web())
    offline.edit("Deployment/web", lambda obj: container_of(obj).update(TUNED))
    with_release(offline, [web()])
    offline.adopt_dump(web())
    assert offline.adopted() == {}
    assert container_of(offline.output()["Deployment/web"]) == container_of(web(**TUNED))


def test_a_hotfix_becomes_a_patch(offline):
    with_release(offline, [web()])
    offline.adopt_dump(web())
    offline.run("commit")
    offline.adopt_dump(web(**TUNED), args=["--refresh"])
    assert container_of(offline.output()["Deployment/web"]) == container_of(web(**TUNED))
    assert offline.read("releases/shop/1.0/install.yaml") == as_text([web()])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + as_text([web(), config_map(mode="{{ x }}")]).replace("\n", "\r\n"),
        "# Generated\n---\n---\n" + as_text([web(), config_map(mode="{{ x }}"), web()]) + "---\n",
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [web(), config_map(mode="{{ x }}")]}),
        as_text([web() | {"status": {}}, config_map(metadata={"creationTimestamp": None}, mode="{{ x }}")]),
    ],
    ids=["windows", "twice", "json", "status"],
)
def test_a_file_as_vendors_publish_it_gives_the_same_output(offline, text):
    with_release(offline, [web(), config_map(mode="{{ x }}")])
    offline.run("render")
    assert offline.output()["ConfigMap/settings"]["data"] == {"mode": "{{ x }}"}
    add_release(offline, "shop", "1.0", text)
    assert "again" not in offline.run("render", "--check").stderr


def test_of_two_copies_the_last_counts_as_for_kubectl(offline):
    with_release(offline, [config_map(mode="first"), config_map(mode="last")])
    assert "gives ConfigMap shop/settings again, with other content" in offline.run("render").stderr
    assert offline.output()["ConfigMap/settings"]["data"] == {"mode": "last"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"values": {"version": "2.0"}}, "files for that version in releases/shop/2.0/. The project has 1.0."),
        ({"values": {"version": "../shop/1.0"}}, "has no release files for version ../shop/1.0"),
        ({"values": {"version": 1.0}}, "Put it in quotes"),
        ({"values": {}}, "Set apps.shop.values.version in overlays/prod/overlay.yaml"),
        ({"releaseFiles": "shpo"}, "files for that version in releases/shpo/1.0/."),
        ({"kustomize": "."}, "not beside helm or kustomize"),
    ],
)
def test_files_that_cannot_be_chosen_remove_nothing(offline, settings, message):
    with_release(offline, [web()])
    offline.run("render")
    configure_app(offline, "shop", **settings)
    assert message in offline.refuses("render")
    assert message in offline.refuses("plan", "prod", "--from", offline.dump(web()))


@pytest.mark.parametrize(("text", "message"), [("", " holds no object"), ("Not Found\n", ":1: ")])
def test_a_download_that_failed_is_refused(offline, text, message):
    with_release(offline, text)
    assert f"releases/shop/1.0/install.yaml{message}" in offline.refuses("render")


@pytest.mark.parametrize(
    ("in_file", "live", "is_rendered"),
    [
        (secret(), None, True),
        (secret(), secret("webhook", key="YQ=="), True),
        (secret(), secret("kubectl-patch", key="YQ=="), False),
        (secret(), secret(key="YQ=="), False),
        (secret(key="Yg=="), secret("installer", key="Yg=="), False),
    ],
)
def test_a_secret_is_rendered_only_if_that_cannot_touch_its_values(offline, in_file, live, is_rendered):
    with_release(offline, [web(), in_file])
    for _ in range(2):
        offline.adopt_dump(web(), *filter(None, [live]), args=["--complete"])
        assert ("Secret/keys" in offline.output()) == is_rendered


def test_a_secret_with_the_vendors_values_is_refused_until_a_patch_deals_with_it(offline):
    with_release(offline, [web(), secret(key="Yg==")])
    assert "releases/shop/1.0/install.yaml: Secret shop/keys has values" in offline.refuses("render")
    offline.write("overlays/prod/keys.yaml", secret() | {"metadata": {"name": "keys", "labels": {"a": "b"}}})
    configure_app(offline, "shop", patches=["keys.yaml"])
    assert "Secret shop/keys is not encrypted" in offline.refuses("render")
    offline.write("overlays/prod/keys.yaml", secret() | {"$patch": "delete"})
    offline.run("render")
    assert set(offline.output()) == {"Deployment/web"}


def role(*resources):
    rules = [{"apiGroups": [""], "resources": [resource], "verbs": ["get"]} for resource in resources]
    return thing("rbac.authorization.k8s.io/v1", "Role", "web", rules=rules)


def test_tuned_lists_still_get_the_vendors_new_elements(offline):
    with_release(offline, [web(args=["serve", "--v=2", "--debug"]), role("pods")])
    offline.adopt_dump(web(args=["serve", "--v=4"]), role("pods", "nodes"))
    offline.run("commit")
    offline.adopt_dump(web(args=["serve", "--v=4", "--hotfix"]), role("pods", "nodes"), args=["--refresh"])

    with_release(offline, [web("2.0", args=["serve", "--new", "--v=2", "--debug"]), role("pods", "leases")], "2.0")
    assert "hides" not in offline.run("render").stderr
    assert container_of(offline.output()["Deployment/web"])["args"] == ["serve", "--new", "--v=4", "--hotfix"]
    assert offline.output()["Role/web"]["rules"] == role("pods", "leases", "nodes")["rules"]

    with_release(offline, [web("3.0", args=["serve", "--v=3"]), role("pods")], "3.0")
    assert "edit 1 names an element that is not in the list" in offline.refuses("render")


def test_a_patch_that_hides_the_vendors_elements_is_warned_of(offline):
    offline.write("overlays/prod/role.yaml", role("pods", "nodes"))
    with_release(offline, [role("pods")], patches=["role.yaml"])
    assert "hides" not in offline.run("render").stderr
    with_release(offline, [role("pods", "leases")], "2.0")
    assert "replaces rules of Role shop/web, and so hides 1 element" in offline.run("render").stderr


def test_the_old_file_under_a_new_version_and_a_job_that_deletes_itself_are_warned_of(offline):
    pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "example.com/setup:1"}]}}
    job = thing("batch/v1", "Job", "setup", spec={"ttlSecondsAfterFinished": 0, "template": pod})
    with_release(offline, [job])
    with_release(offline, [job], "2.0")
    warnings = offline.run("render").stderr
    assert "releases/shop/2.0/ has the same files as 1.0" in warnings
    assert "Job shop/setup deletes itself" in warnings


def test_the_namespace_is_not_guessed(offline):
    with_release(offline, [web(namespace=None)])
    assert "Set apps.shop.namespace" in offline.refuses("render")
    configure_app(offline, "shop", namespace="store", values={"version": "v1.0"})
    offline.run("render")
    assert offline.output()["Deployment/web"]["metadata"]["namespace"] == "store"


def test_a_pin_of_another_releases_image_is_refused_without_the_lock(offline):
    with_release(offline, [web()], images=[{"name": "example.com/web", "newTag": "1.0"}])
    offline.run("render")
    with_release(offline, [web("2.0")], "2.0")
    assert "holds example.com/web:1.0, of version 1.0, where 2.0 has" in offline.refuses("render")


def test_promote_copies_the_version_and_not_only_the_images(offline):
    with_release(offline, [web(), role("pods")])
    add_release(offline, "shop", "2.0", [web("2.0"), role("pods", "leases")])
    offline.run("init", "staging", "--like", "prod")
    path = "overlays/staging/overlay.yaml"
    offline.write(path, offline.read(path).replace("1.0", "2.0"))
    offline.run("render")
    assert "Value" in offline.run("compare", status=None).stdout
    assert "shop: version: 1.0 -> 2.0" in offline.run("promote", "staging", "prod").stdout
    assert offline.output()["Role/web"]["rules"] == role("pods", "leases")["rules"]
    assert "images" not in offline.read("overlays/prod/overlay.yaml")


def test_a_secret_that_is_filled_later_keeps_its_values_and_no_default_is_a_hotfix(project, cluster, namespace):
    crd = custom_kind(f"{namespace}.example.com")
    with_release(project, [thing("v1", "Secret", "keys", namespace), crd])
    project.run("observe", "prod")
    project.sync()
    cluster.kubectl("patch", "secret", "keys", "-n", namespace, "-p", '{"stringData": {"key": "a"}}')
    assert "Taken from the cluster" not in project.run("adopt", "prod", "--refresh").stdout
    project.plan(status=0)
    project.sync()
    assert cluster.get(thing("v1", "Secret", "keys", namespace))["data"] == {"key": "YQ=="}
