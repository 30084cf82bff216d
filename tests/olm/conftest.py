import pytest

from tests.support import custom_kind

KINDS = {
    "subscription": custom_kind("operators.coreos.com", "Subscription", version="v1alpha1"),
    "operatorgroup": custom_kind("operators.coreos.com", "OperatorGroup"),
    "operandrequest": custom_kind("operator.ibm.com", "OperandRequest", version="v1alpha1"),
    "operandregistry": custom_kind("operator.ibm.com", "OperandRegistry", version="v1alpha1"),
    "clusterextension": custom_kind("olm.operatorframework.io", "ClusterExtension", "Cluster"),
}
KINDS["operandregistry"]["metadata"]["name"] = "operandregistries.operator.ibm.com"
KINDS["operandregistry"]["spec"]["names"]["plural"] = "operandregistries"


@pytest.fixture
def olm(cluster, public_crd):
    """The shared cluster with OLM's kinds, and without what other tests left of them."""
    for name, stand_in in KINDS.items():
        cluster.await_established(cluster.apply(public_crd(name, stand_in), "lab"))
    yield cluster
    cluster.kubectl("delete", "operandrequests,subscriptions,clusterextensions", "--all", "-A")


def blobs(package, versions, channels, deprecated=()):
    """A catalog's content. `channels` maps each to its entries."""
    found = [
        {
            "schema": "olm.bundle",
            "package": package,
            "name": f"{package}.v{version}",
            "image": f"example.com/{package}:{version}",
            "properties": [{"type": "olm.package", "value": {"packageName": package, "version": version}}],
        }
        for version in versions
    ]
    found += [
        {"schema": "olm.channel", "package": package, "name": name, "entries": entries}
        for name, entries in channels.items()
    ]
    entries = [{"reference": {"schema": "olm.bundle", "name": name}, "message": "old"} for name in deprecated]
    return [*found, {"schema": "olm.deprecations", "package": package, "entries": entries}]
