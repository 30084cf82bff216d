"""Names and links that try to leave the project, and shapes that no server would give."""

from pathlib import Path

import pytest

from gen import workflows
from gen.programs import process
from gen.repo import disk
from tests.support import config_map, container_of, deployment, thing


@pytest.mark.parametrize("name", ["..", "../../x", "-rf", "a\nb", "C:\\x", "\x1b[2J"])
def test_no_name_leads_outside_the_project(offline, name):
    neighbours = set(offline.root.parent.iterdir()) | {offline.dump()}
    for obj in (
        thing("example.com/v1", "Widget", name),
        thing("example.com/v1", "Widget", "a", name),
        thing(f"{name}/v1", name, "a"),
    ):
        result = offline.run("adopt", "prod", "--from", offline.dump(obj), "-v", status=None)
        assert result.exit_code in (0, 2)
        assert "\x1b" not in result.output
    for settings in (
        {"apps": {name: {}}},
        {"apps": {"a": {"template": name}}},
        {"apps": {"a": {"helm": {"chart": ".", "releaseName": name}}}},
    ):
        offline.configure(**settings)
        assert "is not a name" in offline.refuses("render")
    assert set(offline.root.parent.iterdir()) == neighbours
    assert not [path for path in offline.files() if ".." in path.split("/") or "/-" in path]


@pytest.mark.parametrize("link", ["manifests/prod", "overlays/prod/adopted", "overlays/prod/state", ".gitops-gen"])
def test_no_linked_directory_is_written_through(offline, tmp_path, link):
    (offline.root / ".gitops-gen").rename(offline.root / ".git/scratch")
    (offline.root / link).parent.mkdir(exist_ok=True)
    (offline.root / link).symlink_to(tmp_path)
    assert "outside the project" in offline.refuses("adopt", "prod", "--from", offline.dump(config_map()))
    assert not list(tmp_path.iterdir())


def test_a_linked_file_is_replaced_and_its_target_stays(offline, tmp_path):
    (tmp_path / "target").write_text("version: 1\n")
    (offline.root / "overlays/prod/cluster.lock").symlink_to(tmp_path / "target")
    offline.adopt_dump(config_map())
    assert (tmp_path / "target").read_text() == "version: 1\n"


@pytest.mark.parametrize(
    "obj",
    [
        thing("batch/v1", "Job", "a", status={"conditions": ["x"]}),
        deployment() | {"spec": [1]},
        deployment(container={"env": 1, "ports": [None], "resources": "a"}),
        thing("v1", "Service", "a", spec={"ports": "a"}),
        thing("v1", "ConfigMap", "a", metadata={"ownerReferences": [{}]}, data=[1]),
        thing(
            "v1",
            "ConfigMap",
            "a",
            metadata={"managedFields": [{"manager": "helm", "fieldsV1": {"f:data": {"k:{": {}}}}]},
            data=[{}],
        ),
        thing(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "a",
            spec={"scaleTargetRef": {"apiVersion": 1, "kind": "a", "name": ["a"]}},
        ),
        thing(
            "rbac.authorization.k8s.io/v1",
            "ClusterRoleBinding",
            "a",
            None,
            roleRef={"kind": "ClusterRole"},
            subjects=[1],
        ),
        thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a", None, spec={"versions": [{"served": True}]}),
    ],
)
def test_a_malformed_object_never_gives_a_traceback(offline, obj):
    assert offline.run("adopt", "prod", "--from", offline.dump(obj), "--dry-run", status=None).exit_code in (0, 2)
    offline.write("overlays/prod/adopted/a/a.yaml", obj)
    for command in (["render"], ["diff"], ["plan", "prod", "--from", offline.dump(obj)]):
        assert offline.run(*command, status=None).exit_code in (0, 1, 2)


def test_a_file_past_the_limit_is_refused_unread(offline):
    path = offline.root / "overlays/prod/adopted/a/huge.yaml"
    offline.write(path, "")
    with path.open("wb") as file:
        file.truncate(disk.FILE_LIMIT + 1)
    assert "larger than the limit of 64 MiB" in offline.run("render", status=2).stderr


def test_a_null_timestamp_goes_from_nested_objects_too(offline):
    live = deployment()
    live["spec"]["template"]["metadata"]["creationTimestamp"] = container_of(live)["args"] = None
    offline.adopt_dump(live)
    assert offline.adopted()["Deployment/web"] == deployment()


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf"])
def test_an_impossible_timeout_is_refused(offline, seconds):
    assert "cannot have a timeout" in offline.refuses("plan", "prod", f"--request-timeout={seconds}")


def test_a_string_is_one_name_where_python_takes_several(offline):
    access = workflows.Access(dump=Path(offline.dump(config_map())))
    assert len(workflows.adopt("prod", namespaces="shop", access=access, directory=offline.root).taken) == 1
    assert [each.env for each in workflows.render("prod", directory=offline.root)] == ["prod"]


@pytest.mark.parametrize(("script", "cause"), [("exit 3", "exit status 3"), ("kill -KILL $$", "Killed")])
def test_a_program_that_fails_in_silence_still_has_a_cause(tmp_path, script, cause):
    with pytest.raises(workflows.GenError, match=cause):
        process.run(["sh", "-c", script], tmp_path, "Try again.")
