"""Turns a snapshot into the result of `coverage`."""

import shlex
from collections import Counter
from collections.abc import Sequence

from gen.coverage.census import Census, CensusTaker, InProject
from gen.coverage.leftovers import Adopting, Grouper
from gen.coverage.question import Question, namespace_of
from gen.model import names
from gen.model.coverage_results import ClusterCoverage, Tally
from gen.model.snapshot import Snapshot

_FIRST_ENV = "prod"  # in the commands for somebody who has no project yet
_NO_MANAGED_FIELDS = (
    "the dump has no managedFields, so what controllers made may count as people's. "
    "Dump again with `kubectl get --show-managed-fields`."
)


def measure(
    snapshot: Snapshot,
    question: Question,
    project: InProject | None,
    cluster: str,
    access_flags: Sequence[str],
    stage: str = "",
) -> ClusterCoverage:
    """Count the objects. `access_flags` are the options with which `adopt` would reach the same cluster.

    `stage` is a word such as `staging` in the name of the context, which the first environment is then named for.
    """
    census = CensusTaker(snapshot, question, project).take()
    adopting = Adopting(
        env=project.sources.env if project else stage or _FIRST_ENV,
        access_flags=access_flags,
        takes_secrets=project is not None and project.sources.overlay.secret_policy.adopts_secrets,
        is_narrowed=question.namespaces is not None,
    )
    groups = Grouper(census, snapshot, adopting).groups()
    first_command = ""
    if project is None and any(group.command for group in groups):
        context = [flag for flag in access_flags if flag.startswith("--context=")]
        first_command = shlex.join([names.TOOL_NAME, "init", adopting.env, "--applier", census.applier, *context])
    unread = question.gaps(snapshot)
    return ClusterCoverage(
        managed=len(census.managed),
        unmanaged=len(census.unmanaged),
        is_complete=not unread and not _is_partial_dump(snapshot),
        env=project.sources.env if project else None,
        cluster=cluster,
        only_namespaces=tuple(sorted(question.namespaces or ())),
        namespaces=_by_namespace(census, snapshot, question),
        groups=groups,
        first_command=first_command,
        entry_points=tuple(census.entry_points),
        not_counted=dict(census.not_counted.most_common()),
        unknown_managers=dict(census.unknown_managers.most_common()),
        unread=unread,
        ignored_kinds=tuple(question.ignored_kinds),
        is_partial_dump=_is_partial_dump(snapshot),
        warnings=() if snapshot.has_managers else (_NO_MANAGED_FIELDS,),
    )


def _is_partial_dump(snapshot: Snapshot) -> bool:
    return snapshot.resources is None and not snapshot.complete


def _by_namespace(census: Census, snapshot: Snapshot, question: Question) -> dict[str, Tally]:
    managed = Counter(namespace_of(ref) for ref in census.managed)
    unmanaged = Counter(namespace_of(each.ref) for each in census.unmanaged)
    tallies = {}
    for namespace in sorted({*managed, *unmanaged}):
        is_complete = not _is_partial_dump(snapshot) and not question.gaps_in(namespace, snapshot)
        tallies[namespace] = Tally(managed[namespace], unmanaged[namespace], is_complete)
    return tallies
