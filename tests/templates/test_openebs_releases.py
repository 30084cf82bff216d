"""Which releases of OpenEBS the template gives, and that it gives what upstream's manifests do."""

import json
import re

import pytest
from ruamel.yaml import YAML

from tests.oracle import changes, leaves
from tests.support import REPOSITORY, container_of, key_of
from tests.templates.openebs_installs import PAGE, api_server, public_objects, template_objects, with_openebs

SUPPORTED = "supports only 1.12.0, and 2.12.0 to 2.12.2"
# What upstream spells out, although the server would fill it in.
DEFAULTS = {
    "replicas": 1,
    "rollingUpdate": None,
    "updateStrategy": {"type": "RollingUpdate"},
    "imagePullPolicy": "IfNotPresent",
    "periodSeconds": 10,
    "protocol": "TCP",
    "targetPort": 5656,
    "sessionAffinity": "None",
    "reclaimPolicy": "Delete",
}


def meaning(value, key=""):
    """An object without those defaults, and with the settings that it holds as text read."""
    if key in ("node-disk-manager.config", "cas.openebs.io/config"):
        return YAML(typ="safe").load(value.replace("/local/", "/local"))
    if isinstance(value, dict):
        return {name: meaning(each, name) for name, each in value.items() if (name, each) not in DEFAULTS.items()}
    return [meaning(each) for each in value] if isinstance(value, list) else value


def outline(crd):
    """All of a CRD that its clients rely on."""
    spec, names = crd["spec"], crd["spec"]["names"]
    versions = [
        (each["name"], each["served"], each["storage"], each.get("subresources", {})) for each in spec["versions"]
    ]
    return spec["group"], spec["scope"], names["kind"], names["plural"], names["shortNames"], versions


def by_key(objects):
    return {
        key_of(obj | obj["metadata"]): outline(obj) if obj["kind"] == "CustomResourceDefinition" else meaning(obj)
        for obj in objects
    }


def test_a_fresh_install_is_what_upstream_installs(offline, public_data):
    assert not changes(by_key(public_objects(public_data, "2.12")), by_key(template_objects(offline, "2.12.2")))


def test_1_12_is_what_upstream_installs_and_two_classes_that_its_api_server_creates(offline, public_data):
    ours = by_key(template_objects(offline, "1.12.0"))
    del ours["StorageClass/openebs-hostpath"], ours["StorageClass/openebs-device"]
    assert not changes(by_key(public_objects(public_data, "1.12")), ours)


def test_another_release_is_told_the_range_and_is_adopted_by_the_printed_command(new_project):
    text = json.dumps(template_objects(new_project(), "1.12.0"))
    project = with_openebs(new_project())
    dump = (
        "--from",
        project.dump(*json.loads(text.replace("1.12.0", "1.11.0").replace("0.7.0", "0.6.0"))),
        "--complete",
    )
    for verb in ("observe", "adopt"):
        message = project.refuses(verb, "prod", *dump)
        assert f"the installed OpenEBS shows version 1.11.0, and this template {SUPPORTED}" in message
        assert "Remove the app storage from overlays/prod/overlay.yaml" in message
    project.configure(apps={})
    assert "no field differs" in project.run(*re.search(r"`gitops-gen ([^`]+)`", message)[1].split(), *dump).stdout
    assert container_of(project.output()["Deployment/maya-apiserver"])["image"] == "openebs/m-apiserver:1.11.0"


@pytest.mark.parametrize("image", ["2.11.0", "2.12.0-RC1", f"1.11.0@sha256:{'0' * 64}"])
def test_a_release_is_known_by_its_image_alone(offline, image):
    message = with_openebs(offline).refuses("adopt", "prod", "--complete", "--from", offline.dump(api_server(image)))
    assert f"shows version {image.partition('@')[0]}, and" in message


@pytest.mark.parametrize(
    ("version", "cause"),
    [
        ("3.10.0", SUPPORTED),
        ("2.12.9", SUPPORTED),  # a version of the chart, for which there are no images
        (2.12, SUPPORTED),
        ("1.12.0", "would not start on Kubernetes 1.22 or later"),
    ],
)
def test_a_version_that_would_not_work_is_not_installed(offline, version, cause):
    with_openebs(offline, values={"version": version})
    assert cause in offline.refuses("observe", "prod", "--complete", "--from", offline.dump())


def test_1_12_without_its_api_server_does_not_get_one(offline, new_project):
    objects = [obj for obj in template_objects(new_project(), "1.12.0") if obj["metadata"]["name"] != "maya-apiserver"]
    message = with_openebs(offline).refuses("adopt", "prod", "--complete", "--from", offline.dump(*objects))
    assert "would not start on Kubernetes 1.22 or later\nRemove the app storage" in message


def test_an_installation_without_default_classes_gets_none(offline, new_project):
    objects = template_objects(new_project(), "2.12.2", defaultClasses=False)
    with_openebs(offline).adopt_dump(*objects, args=["--complete"])
    output = offline.output()
    assert not [key for key in output if key.startswith("StorageClass")]
    variable = {"name": "OPENEBS_IO_CREATE_DEFAULT_STORAGE_CONFIG", "value": "false"}
    assert variable in container_of(output["Deployment/maya-apiserver"])["env"]
    assert not offline.files("overlays/prod/patches")


def test_the_base_path_moves_every_directory_on_the_nodes(offline):
    objects = by_key(template_objects(offline, "2.12.2", basePath="/mnt/a: b"))
    assert [path[-1] for path, value in leaves(objects).items() if "/var/openebs" in str(value)] == ["mountPath"]
    assert objects["StorageClass/openebs-hostpath"]["metadata"]["annotations"]["cas.openebs.io/config"][1] == {
        "name": "BasePath",
        "value": "/mnt/a: b/local",
    }
    assert {"name": "OPENEBS_IO_JIVA_POOL_DIR", "value": "/mnt/a: b"} in container_of(
        objects["Deployment/maya-apiserver"]
    )["env"]


def test_the_page_lists_every_value_with_its_default():
    yaml, template = YAML(typ="safe"), REPOSITORY / "templates/openebs"
    section = PAGE.read_text().partition("## Values")[2].partition("\n## ")[0]
    listed = {name: yaml.load(text) for name, text in re.findall(r"^\| `(\w+)` \| `(.*?)` \|", section, re.MULTILINE)}
    assert listed == yaml.load(template / "app.yaml")["values"]
    assert listed.keys() == {
        name for path in template.glob("*.j2") for name in re.findall(r"values\.(\w+)", path.read_text())
    }
