"""What `render` refuses without a cluster, the real server refuses too."""

import pytest

from gen.kube.paths import parse_path, with_value
from lab.controlplane import ApiRefusal
from lab.processes import wait_for
from tests.support import config_map, custom_kind, deployment, thing

CONTAINER = "spec.template.spec.containers[0]"
SIZED = {
    "type": "object",
    "properties": {
        "size": {"type": "integer"},
        "port": {"x-kubernetes-int-or-string": True},
        "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": True},
    },
}
# The kind, a field, a value, and whether that is legal.
CASES = [
    ("Deployment", "spec.replica", 2, False),
    ("Deployment", "spec.replicas", "2", False),
    ("Deployment", "spec.replicas", 2, True),
    ("Deployment", "spec.paused", "no", False),
    ("Deployment", f"{CONTAINER}.env", [{"name": "A", "value": 1}], False),
    ("Deployment", f"{CONTAINER}.env", None, True),
    ("Deployment", f"{CONTAINER}.args", "a", False),
    ("Deployment", f"{CONTAINER}.name", "App", False),
    ("Deployment", f"{CONTAINER}.resources.limits.cpu", 0.5, True),
    ("Deployment", f"{CONTAINER}.resources.limit", {}, False),
    ("Deployment", f"{CONTAINER}.livenessProbe.tcpSocket.port", "http", True),
    ("Deployment", f"{CONTAINER}.livenessProbe.tcpSocket.port", True, False),
    ("Deployment", "spec.template.metadata.labels.tier", "a b", False),
    ("Deployment", "apiVersion", "apps/v1beta1", False),
    ("Deployment", "apiVersion", "extensions/v1beta1", False),
    ("Deployment", "kind", "Deploymnt", False),
    ("ConfigMap", "data.a", 1, False),
    ("ConfigMap", 'data["a b"]', "1", False),
    ("Deployment", f"{CONTAINER}.resources.limits.memory", "256MB", False),
    ("ConfigMap", "spec", {}, False),
    ("ConfigMap", "metadata.name", "a.b", True),
    ("ConfigMap", "metadata.name", "a_b", False),
    ("ConfigMap", "metadata.lables", {}, False),
    ("ConfigMap", "metadata.labels.a", "a" * 64, False),
    ("ConfigMap", 'metadata.labels["a/b/c"]', "", False),
    ("ConfigMap", 'metadata.labels["A.com/b"]', "", False),
    ("ConfigMap", 'metadata.annotations["A.com/b"]', "any text", True),
    ("ConfigMap", "metadata.annotations", {"a": "a" * 300_000}, False),
    ("Service", "metadata.name", "a.b", False),
    ("Widget", "spec.size", "1", False),
    ("Widget", "spec.sise", 1, False),
    ("Widget", "spec.port", "http", True),
    ("Widget", "spec.free.anything", [1], True),
    ("Widget", "apiVersion", "GROUP/v2", False),
]


@pytest.mark.parametrize("crd_is_in_git", [False, True])
def test_render_and_the_server_agree(cluster, namespace, project, crd_is_in_git):
    group = f"{namespace}.example.com"
    crd = custom_kind(group, spec=SIZED)
    cluster.await_established(cluster.create(crd))
    wait_for(lambda: cluster.answers(f"/openapi/v3/apis/{group}/v1"), "the schema")
    objects = {
        "Deployment": deployment(),
        "ConfigMap": config_map(),
        "Service": thing("v1", "Service", "a", spec={"ports": [{"port": 1}]}),
        "Widget": thing(f"{group}/v1", "Widget", "a"),
    }
    objects = {kind: with_value(obj, ("metadata", "namespace"), namespace) for kind, obj in objects.items()}
    for kind, obj in (objects | ({"crd": crd} if crd_is_in_git else {})).items():
        project.write(f"overlays/prod/adopted/a/{kind}.yaml", obj)
    assert "unchecked, for want of a schema: ConfigMap" in project.run("render").stderr
    assert "unchecked" not in project.run("observe", "prod").stderr

    for kind, field, value, is_legal in (case for case in CASES if case[0] == "Widget" or not crd_is_in_git):
        obj = with_value(
            objects[kind], parse_path(field), value.replace("GROUP", group) if isinstance(value, str) else value
        )
        project.write(
            "overlays/prod/adopted/a/case.yaml",
            obj | {"metadata": obj["metadata"] | {"name": value if field == "metadata.name" else "case"}},
        )
        result = project.run("render", "--check", status=None)
        assert (result.exit_code != 2) == is_legal == is_accepted(cluster, obj), field
        assert is_legal or "adopted/a/case.yaml" in result.stderr
        assert is_legal or field.replace("kind", "Deployment in apps/v1") in result.stderr


def is_accepted(cluster, obj):
    try:
        return bool(cluster.request("POST", f"{cluster.collection_of(obj)}?dryRun=All&fieldValidation=Strict", obj))
    except ApiRefusal:
        return False


def test_a_fault_is_laid_at_the_file_that_made_it(cluster, namespace, project):
    cluster.create(deployment(namespace=namespace))
    project.run("adopt", "prod", "-n", namespace)
    project.write(
        "overlays/prod/more.yaml", {"kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replcas": 2}}
    )
    project.configure(apps={namespace: {"patches": ["more.yaml"]}})
    error = project.refuses("render")
    assert f"overlays/prod/more.yaml: Deployment {namespace}/web: spec.replcas is not a known field" in error
    assert "Did you mean replicas?" in error
