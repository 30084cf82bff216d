"""Installations of OpenEBS: the template's own objects, upstream's manifests, and what its API server creates."""

from pathlib import Path

from gen import yaml
from tests.support import REPOSITORY, deployment, thing

PAGE = REPOSITORY / "docs/templates/openebs.md"
CHART = Path(__file__).with_name("openebs-chart")
CLASSES = {
    "openebs-hostpath": "openebs.io/local",
    "openebs-device": "openebs.io/local",
    "openebs-jiva-default": "openebs.io/provisioner-iscsi",
    "openebs-snapshot-promoter": "volumesnapshot.external-storage.k8s.io/snapshot-promoter",
}


def with_openebs(project, **app):
    project.run("init", "prod", "--template", "openebs")
    project.configure(apps={"storage": {"template": "openebs", "namespace": "openebs", **app}})
    return project


def api_server(version):
    """The least that the template recognises as an installed release."""
    labels = {"name": "maya-apiserver", "openebs.io/component-name": "maya-apiserver"}
    container = {"name": "maya-apiserver", "image": f"openebs/m-apiserver:{version}"}
    obj = deployment("maya-apiserver", "openebs", container=container, selector={"matchLabels": labels})
    obj["spec"]["template"]["metadata"]["labels"] = labels
    return obj


def template_objects(project, version, **values):
    """The template's objects for a version, as if somebody had installed them by hand."""
    with_openebs(project, values={"version": version, **values})
    installed = [api_server(version)] if version == "1.12.0" else []  # which the template would not install
    project.run("observe", "prod", "--from", project.dump(*installed), "--complete")
    objects = [obj for key, obj in project.output().items() if key != "ConfigMap/storage-components"]
    for obj in objects:
        metadata = obj["metadata"]
        for field in ("labels", "annotations"):
            marks = metadata.pop(field, {})
            if kept := {key: value for key, value in marks.items() if "openebs" in key or key in ("name", "app")}:
                metadata[field] = kept
    return objects


def public_file(public_data, release):
    return public_data / f"installs/openebs-{release}/openebs-operator.yaml"


def public_objects(public_data, release):
    text = public_file(public_data, release).read_text()
    return [obj for _, obj in yaml.load_all(text.replace("k8s.io/v1beta1", "k8s.io/v1"), release)]


def create_classes_as_the_api_server_does(plane, local_path):
    """Create the default classes under its field manager, since no pod runs here."""
    settings = {
        "openebs-hostpath": [{"name": "StorageType", "value": "hostpath"}, {"name": "BasePath", "value": local_path}],
        "openebs-device": [{"name": "StorageType", "value": "device"}],
    }
    for name, provisioner in CLASSES.items():
        obj = thing("storage.k8s.io/v1", "StorageClass", name, None, provisioner=provisioner)
        if name in settings:
            config = yaml.dump(settings[name])
            obj["metadata"]["annotations"] = {"openebs.io/cas-type": "local", "cas.openebs.io/config": config}
            obj["volumeBindingMode"] = "WaitForFirstConsumer"
        plane.create(obj, "maya-apiserver")
