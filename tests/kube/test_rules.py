"""The tables of validation rules, against the server's own schemas and against objects that servers accept."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen import yaml
from gen.apiserver.contradictions import contradictions, new_contradictions
from gen.apiserver.normal_forms import as_stored
from gen.apiserver.rules import RULES
from gen.apiserver.rules.language import Enum, Fields, Required
from gen.kube.paths import leaves, with_value
from lab.controlplane import ApiRefusal
from lab.sweep.schema import read_types
from tests.support import REPOSITORY, container_of, deployment, thing

SPARSE = [
    {"metadata": {"name": "sparse"}} | obj
    for obj in yaml.load((REPOSITORY / "tests/fixtures/sparse.yaml").read_text(), "sparse.yaml")["objects"]
]


def mismatches(rule, of, place, seen):
    """Yield each field that a rule names and the schema lacks, and each enum whose values are not the schema's."""
    if isinstance(rule, Enum) and (listed := set(of.element.schema.get("enum", ())) - {""}):
        if not set(rule.options.split()) <= listed:
            yield f"{place}: unknown values"
        seen.setdefault(place, listed).difference_update(rule.options.split(), rule.newer.split())
    if isinstance(rule, Required):
        yield from (f"{place}.{name}" for name in rule.names.split() if name.split(".")[0] not in of.element.fields)
    if isinstance(rule, Fields) and of.element.fields:
        for part in rule.rules:
            yield from mismatches(part, of, place, seen)
        for name, part in rule.by_name.items():
            if name in of.element.fields:
                yield from mismatches(part, of.element.field(name), f"{place}.{name}", seen)
            else:
                yield f"{place}.{name}"


def test_the_rules_name_the_fields_and_values_of_the_servers_schemas(cluster):
    refused_values = {}
    for (_, kind), root in read_types(cluster).items():
        assert list(mismatches(RULES.get(kind), root, kind, refused_values)) == []
    assert len(refused_values) > 200
    # These values of a shared type are refused in these places, as `make sweep` shows.
    assert {(place.rpartition(".")[2], *sorted(values)) for place, values in refused_values.items() if values} == {
        ("operator", "DoesNotExist", "Exists", "Gt", "Lt"),
        ("reclaimPolicy", "Recycle"),
        ("restartPolicy", "Never", "OnFailure"),
        ("sideEffects", "Some", "Unknown"),
    }


def test_no_rule_refuses_an_object_that_the_server_accepts():
    assert [(obj["kind"], problem) for obj in SPARSE for problem in contradictions(obj)] == []


def test_no_rule_refuses_a_public_install(public_data):
    files = sorted((public_data / "installs").glob("**/*.yaml"))
    objects = [obj for file in files for _, obj in yaml.load_all(file.read_text(), file.name) if "metadata" in obj]
    assert len(objects) > 250
    assert [(obj["metadata"]["name"], problem) for obj in objects for problem in contradictions(obj)] == []


@given(st.data())
def test_a_value_of_the_wrong_type_stops_no_rule(data):
    obj = data.draw(st.sampled_from(SPARSE))
    paths = {path[:end] for path, _ in leaves(obj) for end in range(2, len(path) + 1) if path[0] != "metadata"}
    for path in data.draw(st.lists(st.sampled_from(sorted(paths, key=str)), max_size=20)) if paths else ():
        wrong = data.draw(st.sampled_from([None, True, 1.5, "", "a", [], ["a"], [{}], {}, {"a": {}}]))
        assert all(isinstance(problem, str) for problem in contradictions(with_value(obj, path, wrong)))


def test_a_value_that_is_live_already_is_not_refused():
    before = deployment(container={"imagePullPolicy": "FromTheFuture"})
    after = deployment(container={"imagePullPolicy": "FromTheFuture"})
    after["spec"]["template"]["spec"]["containers"].insert(0, {"name": "first", "image": "app"})
    assert list(new_contradictions(as_stored(before), as_stored(after))) == []
    container_of(after)["imagePullPolicy"] = "always"
    assert list(new_contradictions(as_stored(before), as_stored(after))) == [
        "spec.template.spec.containers[0].imagePullPolicy should be Always, IfNotPresent or Never"
    ]


def is_accepted(cluster, obj):
    try:
        cluster.request("POST", f"{cluster.collection_of(obj)}?dryRun=All", obj)
    except ApiRefusal as refusal:
        assert refusal.status == 422, refusal
        return False
    return True


def test_schedules_are_read_as_the_server_reads_them(cluster):
    schedules = (
        "*/5 * * * *|0 9-17/2 * jan-MAR mon,fri|0 0 ? * 0|@hourly|@every 1h30m|0 0 * * 7|60 * * * *|* * 0 * *"
        "|5-1 * * * *|*/0 * * * *|* * * *|* * * * * *|@sometimes|0 0 L * *|TZ=UTC 0 0 * * *"
        "|0 0 * * sunday|0/15 * * * *|1,2, * * * *"
    )
    pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}
    for schedule in schedules.split("|"):
        spec = {"schedule": schedule, "jobTemplate": {"spec": {"template": pod}}}
        job = thing("batch/v1", "CronJob", "a", "default", spec=spec)
        assert is_accepted(cluster, job) == (not list(contradictions(job))), schedule


@pytest.mark.parametrize(
    "expression",
    [
        "object.spec.replicas <= 5.0e0 && !has(object.spec.paused)",
        "object.?spec.?size.orValue(1u) in [1u, 2u,] // a comment's quote",
        "{'a': \"b)\"}['a'].matches(r'\\d') ? b'a' == b'a' : '''it's''' != ''",
        "object.items.all(item, item.name.startsWith('a\\''))",
        "sets.contains([1], [1]) && -1 < size(request.name)",
        "spec.replicas < 5",
        "object.spec.replicas = 5",
        "object.a == 'b",
        "has(object.a",
        "object.a and object.b",
        "object.a ==",
        "&& true",
    ],
)
def test_the_plain_mistakes_in_cel_are_those_that_the_server_finds(cluster, expression):
    rules = [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["things"]}]
    spec = {"matchConstraints": {"resourceRules": rules}, "validations": [{"expression": expression}]}
    policy = thing("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "a", None, spec=spec)
    assert is_accepted(cluster, policy) == (not list(contradictions(policy)))
