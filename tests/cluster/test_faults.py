"""Each fault ends in the right result or a named gap, and never in an object that counts as gone."""

import pytest

from gen.cluster import listing, transport
from gen.cluster.kubeconfig import Target
from gen.cluster.server import connect
from gen.errors import ClusterError
from gen.kube.kinds import CONFIG_MAP, POD, REPLICA_SET, SECRET, SERVICE
from gen.kube.objects import Ref
from gen.model.snapshot import Gap, Scope
from lab.processes import wait_for
from lab.proxy import proxy_for
from tests.support import config_map, deployment, thing

NAMES = {"a", "b", "c", "d", "e"}


@pytest.fixture
def proxy(cluster, namespace, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    monkeypatch.setattr(transport, "RETRY", transport.RETRY.new(backoff_factor=0))
    for name in NAMES:
        cluster.create(config_map(name, namespace))
    with proxy_for(cluster) as running:
        yield running


def read(proxy, namespace, kinds=(CONFIG_MAP, SERVICE), timeout=30):
    with connect(Target(proxy.kubeconfig, None, timeout), None, may_dry_run=False) as reader:
        return reader.read(Scope(frozenset({namespace}), kinds=frozenset(kinds)))


@pytest.mark.parametrize("fault", [429, 500, 503, 410, 401, "cut", "stall"])
def test_a_passing_fault_in_the_middle_of_a_list_changes_nothing(proxy, namespace, fault):
    proxy.fail("continue=", fault, times=1)
    snapshot = read(proxy, namespace, timeout=2)
    assert {ref.name for ref in snapshot.objects} - {"kube-root-ca.crt"} == NAMES
    assert snapshot.covers(CONFIG_MAP, namespace)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(403, "forbidden"), (500, "unavailable"), (410, "expired"), ("cut", "connection cut"), ("stall", "timed out")],
)
def test_a_lasting_fault_makes_the_kind_unknown_and_spares_the_rest(proxy, namespace, fault, cause):
    proxy.fail("continue=", fault)
    snapshot = read(proxy, namespace, timeout=1.5)
    assert Gap(CONFIG_MAP, namespace, cause) in snapshot.gaps
    assert not snapshot.knows(Ref(CONFIG_MAP, namespace, "e"))
    assert snapshot.covers(SERVICE, namespace)


def test_credentials_that_stay_refused_are_an_error(proxy, namespace):
    proxy.fail("configmaps", 401)
    with pytest.raises(ClusterError, match="does not accept its credentials"):
        read(proxy, namespace)


def test_failed_discovery_is_an_error(proxy, namespace):
    proxy.fail("/apis", 500)
    with pytest.raises(ClusterError, match="did not say which kinds"):
        read(proxy, namespace)


def test_secrets_and_children_are_read_as_metadata_alone(proxy, cluster, namespace, install):
    install("---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}")
    cluster.create(deployment(namespace=namespace))
    cluster.settle()
    snapshot = read(proxy, namespace, [SECRET, REPLICA_SET, POD])
    assert {ref.kind for ref in snapshot.objects} >= {SECRET, REPLICA_SET}
    assert "hunter2" not in repr(snapshot.objects)
    assert all("as=PartialObjectMetadataList" in accept for path, accept in proxy.requests if namespace in path)


def test_a_dead_aggregated_api_is_named_and_stops_nothing(empty_cluster, new_project):
    spec = {"group": "dead.example.com", "version": "v1", "groupPriorityMinimum": 9, "versionPriority": 9}
    spec["service"] = {"namespace": "default", "name": "gone"}
    empty_cluster.create(thing("apiregistration.k8s.io/v1", "APIService", "v1.dead.example.com", None, spec=spec))
    project = new_project(empty_cluster)
    wait_for(lambda: "unavailable: all of dead.example.com" in project.run("adopt", "prod", "-A").stdout, "the gap", 30)
    assert set(project.adopted()) == {"APIService/v1.dead.example.com"}
