import pytest

from lab import charts
from lab.jobs import finishing_jobs
from tests.helm.releases import Publisher


@pytest.fixture
def repository(programs, tmp_path_factory):
    """An empty chart repository over HTTP."""
    with charts.http_repository(tmp_path_factory.mktemp("repository")) as served:
        yield Publisher(served, tmp_path_factory)


@pytest.fixture
def registry(programs, needs, tmp_path_factory):
    """An empty OCI registry."""
    needs(charts.registry_unavailable())
    with charts.oci_repository(tmp_path_factory.mktemp("registry")) as served:
        yield Publisher(served, tmp_path_factory)


@pytest.fixture
def new_runs(cluster, namespace):
    """Lets each Job in the test's namespace succeed. Call it for the names of those that ran since the last call."""
    with finishing_jobs(cluster, namespace) as function:
        yield function
