"""`init`, `adopt`, `render` and `explain` on a project's files, with dumps in place of a cluster."""

import pytest

from tests.support import Project, config_map, deployment, thing

SOURCE = "overlays/prod/adopted/shop/configmap_settings.yaml"
OUTPUT = "manifests/prod/apps/shop/configmap_settings.yaml"
OVERLAY = "overlays/prod/overlay.yaml"


@pytest.fixture
def adopted(offline):
    offline.adopt_dump(config_map(), deployment())
    return offline


def test_init_works_out_the_repository_and_keeps_its_token_out(tmp_path):
    (tmp_path / "platform").mkdir()
    top, project = Project(tmp_path), Project(tmp_path / "platform")
    top.git("init", "--initial-branch=trunk")
    top.git("remote", "add", "origin", "https://ci:hunter2@git.example.com/a.git")
    project.run("init", "prod", "--applier", "argocd", "--context", "no")
    assert (
        'context: "no"\nrepo:\n  url: https://git.example.com/a.git\n  branch: trunk\n  path: platform\n'
        in project.read(OVERLAY)
    )
    assert "exists already" in project.refuses("init", "prod", "--applier", "flux")
    assert "cannot be the name" in project.refuses("init", "../up", "--applier", "flux")


def test_commands_run_from_below_the_root_and_not_outside(adopted, tmp_path):
    Project(adopted.root / "overlays/prod").run("render", "--check")
    assert "gitops-gen init" in Project(tmp_path).refuses("render")
    assert "this project has prod" in adopted.refuses("render", "typo")


def test_a_dry_run_writes_nothing(offline):
    before = offline.files()
    assert "Would adopt 1 object" in offline.adopt_dump(config_map(), args=["--dry-run"]).stdout
    assert offline.files() == before


def test_adopting_again_keeps_edits_and_deletions(adopted):
    adopted.write(SOURCE, "# mine\n" + adopted.read(SOURCE).replace("fast", "slow"))
    adopted.remove("Deployment/web")
    before = adopted.files()
    adopted.adopt_dump(config_map(mode="changed"), deployment())
    assert adopted.files() == before
    assert "(deleted)" in adopted.run("explain", "prod", "deploy/web").stdout
    adopted.adopt_dump(deployment(), args=["--restore", "deploy/web"])
    assert "Deployment/web" in adopted.output()


def test_a_file_can_be_renamed_or_moved_to_another_app(adopted):
    adopted.write("overlays/prod/adopted/other/deep/mine.yml", adopted.read(SOURCE))
    assert "has two sources" in adopted.refuses("render")
    (adopted.root / SOURCE).unlink()
    adopted.adopt_dump(config_map())
    assert set(adopted.objects("manifests/prod/apps/other")) == {"ConfigMap/settings"}
    assert not (adopted.root / OUTPUT).exists()


def test_labels_go_to_top_level_metadata_and_change_no_live_value(offline):
    helm = {"labels": {"team": "shop", "app.kubernetes.io/managed-by": "Helm"}}
    helm["annotations"] = {"meta.helm.sh/release-name": "a"}
    offline.configure(labels={"team": "platform", "tier": "1", "app.kubernetes.io/managed-by": "us"})
    offline.adopt_dump(deployment(metadata=helm))
    web = offline.output()["Deployment/web"]
    assert web["metadata"]["labels"] == {"team": "shop", "tier": "1", "gitops-gen/app": "shop"}
    assert web["spec"] == deployment()["spec"]
    assert f"Set by {OVERLAY}:\n  metadata.labels.tier" in offline.run("explain", "prod", "deployments.apps/web").stdout


def test_adopted_text_is_data(offline):
    offline.adopt_dump(config_map(rule="{{ $labels.job }} {% raw %} ${HOME}"))
    assert offline.output()["ConfigMap/settings"]["data"] == {"rule": "{{ $labels.job }} {% raw %} ${HOME}"}


def test_any_name_gets_a_file(offline):
    names = ["a" * 253, "system:a", "System:a", "..", "-rf", "a\\b"]
    offline.adopt_dump(*(thing("rbac.authorization.k8s.io/v1", "Role", name) for name in names))
    assert set(offline.output()) == {f"Role/{name}" for name in names}


def test_check_reports_stale_output_and_writes_nothing(adopted):
    adopted.write(SOURCE, config_map(mode="slow"))
    before = adopted.files()
    assert OUTPUT in adopted.run("render", "--check", status=1).stdout
    assert adopted.files() == before


def test_render_deletes_only_what_it_wrote(adopted):
    adopted.write("manifests/prod/apps/shop/notes.yaml", "mine: true\n")
    adopted.remove("ConfigMap/settings")
    assert not (adopted.root / OUTPUT).exists()
    assert adopted.read("manifests/prod/apps/shop/notes.yaml") == "mine: true\n"
    adopted.write(OUTPUT, "mine: true\n")
    adopted.write(SOURCE, config_map())
    assert "did not write it" in adopted.refuses("render")


def test_a_checkout_with_windows_line_ends_is_not_stale(adopted):
    for path, text in adopted.files().items():
        adopted.write(path, "\ufeff" + text.decode().replace("\n", "\r\n"))
    before = adopted.files()
    adopted.adopt_dump(config_map(), deployment())
    assert adopted.files() == before


def test_a_link_never_leads_a_write_outside(offline, tmp_path):
    (offline.root / "manifests").symlink_to(tmp_path)
    assert "outside the project" in offline.refuses("adopt", "prod", "--from", offline.dump(config_map()))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (OVERLAY, "version: 1\napplier: {type: flux}\nlables: {}", "overlay.yaml:3: unknown key lables\nDid you mean"),
        (OVERLAY, "version: 1\napplier: {type: flux}\nlabels:\n  a: yes", "overlay.yaml:4: labels.a: should be"),
        (OVERLAY, "version: 1\napplier: {type: flux}\nadopt: {exclude: [{}]}", "to match on"),
        (OVERLAY, "version: 2", "Upgrade gitops-gen"),
        (OVERLAY, "version: 1\napplier: [", "overlay.yaml:"),
        (SOURCE, "kind: ConfigMap", "settings.yaml:1: not a Kubernetes object"),
        (SOURCE, config_map(namespace=None), "has no namespace"),
        (SOURCE, thing("v1", "Secret", "a", stringData={"a": "hunter2"}), "is not encrypted"),
        ("overlays/prod/state/adopted/namespace-shop.jsonl", "<<<<<<< HEAD", "merge conflict"),
    ],
)
def test_a_broken_file_is_named_and_nothing_changes(adopted, path, text, message):
    adopted.write(path, text)
    error = adopted.refuses("adopt", "prod", "--from", adopted.dump(config_map("new")))
    assert message in error
    assert "hunter2" not in error


def test_output_without_an_environment_is_pointed_out(adopted):
    adopted.run("init", "staging", "--applier=flux")
    (adopted.root / OVERLAY).unlink()
    assert "manifests/prod has no environment" in adopted.run("render").stderr
