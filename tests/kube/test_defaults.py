import pytest

from gen import yaml
from gen.apiserver import defaults
from gen.apiserver.default_table import DEFAULTS
from gen.apiserver.defaults import CrdSchemas, fill_defaults, strip_defaults
from gen.apiserver.quantities import canonical_quantity, stored_quantity
from gen.clean.cleaner import _without_nulls
from gen.kube import kinds
from gen.kube.objects import Kind
from gen.kube.paths import find, get, with_value, without
from lab.controlplane import control_plane
from lab.tools import KUBERNETES, NEWEST
from tests.oracle import changes
from tests.support import REPOSITORY, content, custom_kind, thing

FIXTURE = yaml.load((REPOSITORY / "tests/fixtures/sparse.yaml").read_text(), "sparse.yaml")
IS_NEWEST = KUBERNETES == NEWEST
# The gates that a row names and that this server has. No server here has VolumeLimitScaling.
GATES = ("DRADeviceTaints", "EnvFiles", "ImageVolume", "MaxUnavailableStatefulSet") if IS_NEWEST else ()
# The oldest server has no default for these fields, and refuses an object that leaves one of them out.
NEWER_DEFAULTS = ("sleep.seconds", "jobTemplate.spec.podFailurePolicy.rules[].onPodConditions[].status")


def without_newer_defaults(obj):
    """The object without the hooks and the failure policy that rely on NEWER_DEFAULTS."""
    template = kinds.POD_TEMPLATES.get(Kind.of(obj))
    if template is None:
        return obj
    hooks = ".".join((*template, "spec.*[].lifecycle"))
    for path, lifecycle in list(find(obj, hooks)):
        if "sleep" in lifecycle["preStop"]:
            obj = without(obj, path)
    if obj["kind"] == "CronJob":
        obj = without(obj, ("spec", "jobTemplate", "spec", "podFailurePolicy"))
    return obj


SPARSE = FIXTURE["objects"] if IS_NEWEST else [without_newer_defaults(obj) for obj in FIXTURE["objects"]]


@pytest.fixture(scope="module")
def server(programs, tmp_path_factory):
    """A control plane that has on what Kubernetes 1.37 has on by default, as far as the table goes."""
    flags = {
        "feature_gates": ",".join(f"{gate}=true" for gate in (*GATES, "MutatingAdmissionPolicy")),
        "runtime_config": "admissionregistration.k8s.io/v1beta1=true",
    }
    with control_plane(tmp_path_factory.mktemp("cluster"), **(flags if IS_NEWEST else {})) as plane:
        yield plane


@pytest.fixture
def stored(server):
    """What the server would store for an object, less what it allocates."""

    def ask(obj):
        scope = {} if Kind.of(obj) in kinds.CLUSTER_SCOPED else {"namespace": "default"}
        named = obj | {"metadata": {"name": "sparse", **scope, **obj.get("metadata", {})}}
        live = server.request("POST", f"{server.collection_of(named)}?dryRun=All", named)
        allocated = ["spec.ipFamilies", "spec.ports[].nodePort"]
        allocated += [] if get(obj, ("spec", "clusterIP")) == "None" else ["spec.clusterIP", "spec.clusterIPs"]
        for path, _ in [found for pattern in allocated for found in find(live, pattern)]:
            live = without(live, path)
        if obj["kind"] == "Job":
            live = with_value(without(live, ("spec", "selector")), ("spec", "template", "metadata"), {})
        # The server spells some fields that are not set as null, such as a LimitRange's limits.
        return _without_nulls(content(live))

    return ask


def is_too_new(kind):
    return not IS_NEWEST and ("AdmissionPolicy" in kind.name or kind.group == "resource.k8s.io")


def test_the_server_puts_back_all_that_is_stripped(stored):
    for obj in (obj for obj in SPARSE if not is_too_new(Kind.of(obj))):
        live = stored(obj)
        assert not changes(live, stored(strip_defaults(live) | {"metadata": obj.get("metadata", {})}))


@pytest.mark.parametrize("kind", [kind for kind in DEFAULTS if not is_too_new(kind)], ids=str)
def test_each_row_is_proved_by_the_server(stored, monkeypatch, kind):
    """Without the row, the table must disagree with the server about some object."""
    rows = [row for row in DEFAULTS[kind] if row.gate in ("", *GATES)]
    if not IS_NEWEST:
        rows = [row for row in rows if not row.pattern.endswith(NEWER_DEFAULTS)]
    examples = [obj for obj in SPARSE if Kind.of(obj) == kind]
    assert examples, f"add a {kind} to tests/fixtures/sparse.yaml"
    cases = [(obj, stored(obj)) for obj in examples + variations(examples)]
    monkeypatch.setattr(defaults, "table_for", defaults.table_for.__wrapped__)
    monkeypatch.setitem(DEFAULTS, kind, rows)
    for obj, live in cases:
        assert not changes(live, content(fill_defaults(obj)))
    unproved = []
    for row in rows:
        monkeypatch.setitem(DEFAULTS, kind, [other for other in rows if other is not row])
        if all(content(fill_defaults(obj)) == live for obj, live in cases):
            unproved.append(row.pattern)
    assert unproved == []


def variations(examples):
    """The same objects with each spelling of their service account, and with the fields that need gates."""
    template = kinds.POD_TEMPLATES.get(Kind.of(examples[0]))
    if template is None:
        return []
    spec, names = (*template, "spec"), ("serviceAccount", "serviceAccountName")
    pod = get(examples[0], spec)
    bare = {key: value for key, value in pod.items() if key not in names}
    pods = [bare | {name: "default"} for name in names] + ([pod | FIXTURE["gated"]] if GATES else [])
    return [with_value(examples[0], spec, each) for each in pods]


def test_a_value_that_is_not_the_default_stays():
    container = {"image": "app:latest", "imagePullPolicy": "IfNotPresent"}
    pod = thing("v1", "Pod", "a", spec={"containers": [container], "terminationGracePeriodSeconds": 0})
    assert strip_defaults(pod) == pod


def test_a_custom_kind_loses_the_defaults_of_its_schema(cluster, namespace):
    number = {"type": "integer", "default": 1}
    tuning = {"type": "object", "default": {}, "properties": {"depth": number}}
    ports = {"type": "array", "items": {"type": "object", "properties": {"weight": number, "name": {"type": "string"}}}}
    spec = {"type": "object", "properties": {"size": number, "count": number, "tuning": tuning, "ports": ports}}
    crd = cluster.create(custom_kind(f"{namespace}.example.com", spec=spec))
    cluster.await_established(crd)
    authored = thing(
        f"{namespace}.example.com/v1", "Widget", "a", namespace, spec={"size": 2, "ports": [{"name": "a"}]}
    )
    live, schema = cluster.create(authored), CrdSchemas([crd]).schema(authored)

    assert fill_defaults(authored, schema)["spec"] == live["spec"] != authored["spec"]
    assert strip_defaults(live, schema)["spec"] == authored["spec"]


@pytest.mark.parametrize(
    "written",
    ["1000m", "2048Mi", "1000", 0.5, "1.5Gi", "1e3", "0.1m", "1024Ki", 2, "100M", "0", "1073741824", "0.5Ki"],
)
def test_a_quantity_means_the_same_as_the_servers_spelling(stored, written):
    live = stored({"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": {"cpu": written}}})
    assert canonical_quantity(written) == canonical_quantity(live["spec"]["hard"]["cpu"]) != canonical_quantity("7")
    assert stored_quantity(written) == live["spec"]["hard"]["cpu"]
