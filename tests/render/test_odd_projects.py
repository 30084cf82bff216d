"""Files, links and names in a project that must work or be refused, and never be passed over in silence."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import config_map, deployment, thing

SOURCE = "overlays/prod/adopted/shop/configmap_settings.yaml"


@pytest.fixture
def adopted(offline):
    offline.adopt_dump(config_map(), deployment())
    return offline


@pytest.mark.parametrize("other", [(), (config_map("cache-old"),)], ids=["first match", "second match"])
def test_a_wildcard_patch_deletes_a_newly_adopted_object(offline, other):
    offline.adopt_dump(deployment(), *other)
    offline.write("overlays/prod/drop.yaml", {"kind": "ConfigMap", "metadata": {"name": "cache-*"}, "$patch": "delete"})
    offline.configure(apps={"shop": {"patches": ["drop.yaml"]}})
    claim = thing("v1", "PersistentVolumeClaim", "data", spec={"volumeName": "disk"})
    live = [deployment(), claim, config_map("cache-new"), *other]
    result = offline.adopt_dump(*live, args=["-v"])
    assert "ConfigMap shop/cache-new is not rendered, because a patch deletes it" in result.stderr
    assert "ConfigMap/cache-new" in offline.adopted()
    assert offline.output().keys() == {"Deployment/web", "PersistentVolumeClaim/data"}
    before = offline.files()
    for args in ([], ["--refresh"]):
        assert "deleted from git" not in offline.adopt_dump(*live, args=args).stdout
        assert offline.files() == before
    offline.run("render", "--check")
    dump = offline.dump(*live)
    assert "a patch deletes it" in offline.run("explain", "prod", "configmap/cache-new", "--from", dump).stdout
    assert "cache-new" not in offline.run("plan", "prod", "--from", dump, status=None).stdout


def test_a_file_that_was_added_by_hand_and_that_a_patch_deletes_is_not_adopted_again(offline):
    offline.write(SOURCE, config_map())
    offline.write("overlays/prod/drop.yaml", {"kind": "ConfigMap", "metadata": {"name": "*"}, "$patch": "delete"})
    offline.configure(apps={"shop": {"patches": ["drop.yaml"]}})
    offline.adopt_dump(config_map(mode="slow"), deployment(), args=["-n", "shop", "--refresh"])
    assert offline.adopted()["ConfigMap/settings"] == config_map()
    assert offline.output().keys() == {"Deployment/web"}


def link_to(project, path, target):
    """Moves a file to the target, and leaves a link in its place."""
    source = project.root / path
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
    source.symlink_to(os.path.relpath(target, source.parent))
    return source


@pytest.mark.parametrize("target", ["shared/settings.yaml", "overlays/_base/adopted/shop/settings.yaml"])
def test_refresh_writes_through_a_link_and_commit_takes_its_target(adopted, target):
    link = link_to(adopted, SOURCE, adopted.root / target)
    adopted.adopt_dump(config_map(mode="slow"), deployment(), args=["--refresh"])
    assert link.is_symlink()
    assert "mode: slow" in adopted.read(target)
    adopted.run("commit")
    assert adopted.git("status", "--short") == ""


def test_refresh_refuses_a_link_that_leads_outside_the_project(adopted, tmp_path):
    link = link_to(adopted, SOURCE, tmp_path / "settings.yaml")
    error = adopted.refuses("adopt", "prod", "--refresh", "--from", adopted.dump(config_map(mode="slow")))
    assert f"{SOURCE} leads outside the project" in error
    assert link.is_symlink()


def test_output_is_never_written_through_a_link(adopted):
    output = "manifests/prod/apps/shop/configmap_settings.yaml"
    link_to(adopted, output, adopted.root / "kept.yaml")
    adopted.edit("ConfigMap/settings", lambda obj: obj["data"].update(mode="slow"))
    assert "mode: fast" in adopted.read("kept.yaml")
    assert "mode: slow" in adopted.read(output)


@pytest.mark.parametrize(("base", "is_extended"), [("_base", True), ("_base", False), ("_eu", True)])
def test_adopted_files_in_a_base_are_refused(adopted, base, is_extended):
    adopted.write(f"overlays/{base}/overlay.yaml", {"labels": {"team": "shop"}})
    if is_extended:
        adopted.configure(extends=f"../{base}")
    (adopted.root / "overlays/prod/adopted").rename(adopted.root / f"overlays/{base}/adopted")
    assert f"overlays/{base}/adopted/shop/configmap_settings.yaml would not be rendered" in adopted.refuses("render")


def test_an_environment_may_be_extended_or_put_aside_with_its_adopted_files(adopted):
    adopted.write("overlays/test/overlay.yaml", {"version": 1, "extends": "../prod"})
    assert "manifests/test: 0 objects" in adopted.run("render", "test").stdout
    adopted.write("overlays/test/overlay.yaml", adopted.read("overlays/prod/overlay.yaml"))
    (adopted.root / "overlays/prod").rename(adopted.root / "overlays/_prod")
    assert "manifests/test: 0 objects" in adopted.run("render", "test").stdout


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n---\n", "{apiVersion: v1, kind: List, items: []}"])
def test_an_emptied_adopted_file_gets_a_warning(adopted, text):
    adopted.write(SOURCE, text)
    assert f"warning: {SOURCE} holds no object" in adopted.run("render").stderr
    assert adopted.output().keys() == {"Deployment/web"}
    (adopted.root / SOURCE).unlink()
    assert "holds no object" not in adopted.run("render").stderr


@pytest.mark.parametrize("items", [["10.0.0.0/8"], [{"cidr": "10.0.0.0/8"}], [], {"a": "b"}])
@pytest.mark.parametrize("kind", ["AllowList", "List"])
def test_a_custom_kind_named_like_a_list_is_one_object(offline, kind, items):
    obj = thing("example.com/v1", kind, "office", items=items)
    report = offline.adopt_dump(obj, deployment()).stdout
    offline.run("render", "--check")
    assert f"{kind}.example.com shop/office: items makes the applier take the object for a list" in report
    assert offline.output().keys() == {"Deployment/web"}


def test_such_a_kind_is_rendered_unless_kustomize_would_fail_at_it(programs, offline):
    def builds():
        return subprocess.run(["kustomize", "build", offline.apps()[0]], capture_output=True).returncode == 0

    obj = thing("example.com/v1", "AllowList", "office", spec={"items": ["10.0.0.0/8"]})
    offline.adopt_dump(obj)
    assert offline.output()["AllowList/office"]["spec"] == obj["spec"]
    assert builds()
    offline.write(offline.source_of("AllowList/office"), obj | obj["spec"])
    assert "AllowList.example.com shop/office: items makes the applier take the object for a list" in offline.refuses(
        "render"
    )
    offline.write(next(iter(offline.documents("manifests/prod/apps"))), obj | obj["spec"])
    assert not builds()


@pytest.mark.parametrize(
    ("api_version", "kind", "metadata"),
    [
        ("v1", "List", {"name": "all"}),
        ("example.com/v1", "WidgetList", {}),
        ("example.com/v1", "WidgetList", {"name": "all"}),
    ],
)
def test_a_list_of_objects_is_still_unpacked(offline, api_version, kind, metadata):
    items = [thing("example.com/v1", "Widget", "a")]
    offline.write(SOURCE, {"apiVersion": api_version, "kind": kind, "metadata": metadata, "items": items})
    offline.run("render")
    assert offline.output().keys() == {"Widget/a"}


def put_aside(project, path):
    """Frees a path, and returns it."""
    target = project.root / path
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        target.rename(project.root / "aside")
    return target


@pytest.mark.parametrize(
    "path",
    [
        "manifests",
        "manifests/prod/apps",
        ".gitops-gen",
        "overlays/prod/adopted",
        "overlays/prod/state",
        "overlays/prod/cluster.lock",
        SOURCE,
        "templates",
    ],
)
def test_a_link_loop_is_an_error(adopted, path):
    link = put_aside(adopted, path)
    link.symlink_to(link.name)
    error = adopted.run("render", status=2).stderr
    assert path in error
    assert "Too many levels of symbolic links" in error


def test_a_link_to_adopted_files_that_are_gone_is_an_error(adopted):
    put_aside(adopted, "overlays/prod/adopted").symlink_to("gone")
    assert "overlays/prod/adopted" in adopted.refuses("render")


@pytest.mark.parametrize(
    ("path", "app"),
    [
        (SOURCE, {}),
        ("manifests/prod/apps/shop/pipe.yaml", {}),
        ("overlays/prod/overlay.yaml", {}),
        ("overlays/prod/cluster.lock", {}),
        ("overlays/prod/patch.yaml", {"patches": ["patch.yaml"]}),
        ("templates/web/pipe.yaml", {"template": "web"}),
        ("bases/web/pipe.yaml", {"kustomize": "../../bases/web"}),
        ("charts/web.tgz", {"helm": "../../charts/web.tgz"}),
    ],
)
def test_a_named_pipe_is_an_error(adopted, path, app):
    adopted.configure(apps={"web": app})
    adopted.write("bases/web/kustomization.yaml", {"resources": ["pipe.yaml"]})
    os.mkfifo(put_aside(adopted, path))
    assert f"{path} is not a regular file" in adopted.refuses("render")


def test_a_kustomization_that_lists_no_path_is_an_error(programs, offline):
    offline.write("bases/web/kustomization.yaml", {"resources": [{"path": "a"}]})
    offline.configure(apps={"web": {"kustomize": "../../bases/web"}})
    assert "kustomize" in offline.refuses("render")


def test_a_dump_may_still_come_through_a_pipe(offline, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    script = "import sys; open(sys.argv[1], 'w').write(sys.argv[2])"
    with subprocess.Popen([sys.executable, "-c", script, pipe, json.dumps(config_map())]) as writer:
        try:
            offline.run("adopt", "prod", "--from", pipe)
        finally:
            writer.kill()
    assert offline.output().keys() == {"ConfigMap/settings"}


@pytest.mark.parametrize("character", ["\n", "\r", "\u202e", "\u2028", "\u200b", "\u2066"])
def test_a_name_is_printed_with_its_invisible_characters_escaped(offline, character):
    name = f"view{character}forged"
    role = thing("rbac.authorization.k8s.io/v1", "Role", name, rules=[])
    owned = thing("rbac.authorization.k8s.io/v1", "Role", f"other-{name}", rules=[])
    claim = thing("v1", "PersistentVolumeClaim", "data", spec={"volumeName": name})
    offline.configure(adopt={"exclude": [{"name": "other-*"}]})
    result = offline.adopt_dump(role, owned, claim, args=["-v"])
    escaped = ascii(name)[1:-1]
    assert f"Role shop/{escaped}" in result.stdout
    assert f"Role shop/other-{escaped}" in result.stdout
    assert f"PersistentVolume {escaped}" in result.stderr
    explained = offline.run("explain", "prod", f"role/{name}").output
    assert name not in result.output + explained
