"""Reads the records of Helm's releases. Of all Secrets, only those are downloaded in full."""

from dataclasses import replace

from gen.charts.release_records import DEPLOYED, Records, latest_records, parse_record
from gen.cluster.access import Cluster
from gen.errors import ClusterError, InputError
from gen.kube.kinds import CONFIG_MAP, SECRET
from gen.kube.objects import Ref, labels
from gen.model.snapshot import Scope


def read_records(cluster: Cluster, namespaces: frozenset[str] | None) -> Records:
    """Return the records in these namespaces, or in all. The result lacks those that cannot be listed."""
    listed = cluster.read(Scope(namespaces, kinds=frozenset({SECRET, CONFIG_MAP}), in_full=frozenset()))
    records = Records()
    for release, stored in sorted(latest_records(listed.objects).items()):
        status = labels(stored).get("status")
        if (namespaces is not None and release.namespace not in namespaces) or status == "uninstalled":
            continue
        if status != DEPLOYED:
            records.failures[release] = InputError(
                f"its last revision is {status}", "Finish it with `helm upgrade` or `helm rollback`, then adopt again."
            )
            continue
        try:
            if in_full := cluster.get(Ref.of(stored)):
                records.usable[release] = replace(parse_record(in_full), release=release)
        except (ClusterError, InputError) as error:
            records.failures[release] = error
    return records
