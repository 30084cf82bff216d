"""`coverage`: how much of a cluster an applier manages, and what it does not."""

from collections.abc import Sequence
from pathlib import Path

from gen.adopt.holdings import Holdings
from gen.adopt.request import Options
from gen.cluster.access import Access, Cluster, open_any_cluster, open_cluster
from gen.coverage.census import InProject
from gen.coverage.measuring import measure
from gen.coverage.question import Question, merge, scope_for_single_objects
from gen.fleet.environment_names import STAGE_WORDS, words_of
from gen.model import names
from gen.model.coverage_results import ClusterCoverage
from gen.model.snapshot import Snapshot
from gen.render import pipeline
from gen.repo.loading import load_sources
from gen.repo.project import Project


def coverage(
    env: str | None = None,
    *,
    namespaces: Sequence[str] = (),
    ignore_kinds: Sequence[str] = (),
    new_cluster: bool = False,
    access: Access = Access(),
    directory: Path = Path(),
) -> ClusterCoverage:
    """Count the objects that people made, and those of them that an applier manages. Nothing is written.

    With `env`, follow that overlay's context and rules, and tell what is in its git from what is new. Without it, no
    project is needed. With `namespaces`, count only what is in those.
    """
    request = Options(names.as_list(namespaces), all_namespaces=False, selector="", refresh=False, restore=()).parse()
    project = None if env is None else _load(env, directory)
    exclusions = project.sources.overlay.adopt.exclude if project else ()
    question = Question(request.namespaces, names.as_list(ignore_kinds), exclusions)
    opened = open_cluster(project.sources, access, new_cluster=new_cluster) if project else open_any_cluster(access)
    with opened as cluster:
        snapshot = _read(cluster, question, project)
    question.check_namespaces_exist(snapshot, cluster.description)
    flags = [*_flags_for(access), *(["--new-cluster"] if project and new_cluster else [])]
    stages = (word for word in words_of(cluster.description) if word in STAGE_WORDS and not access.dump)
    return measure(snapshot, question, project, cluster.description, flags, next(stages, ""))


def _load(env: str, directory: Path) -> InProject:
    sources = load_sources(Project.find(directory).environment(env))
    # What a rendering lacks before the first `adopt` or `observe` is no reason to refuse a count.
    return InProject(sources, Holdings.of(sources, pipeline.render(sources)))


def _read(cluster: Cluster, question: Question, project: InProject | None) -> Snapshot:
    snapshot = cluster.read(question.scope(cluster.resources, cluster.default_namespace))
    if snapshot.resources is None:  # a dump gives all that it has at once
        return snapshot
    known = project.sources.overlay.applier.runs_in if project else None
    snapshot = merge(snapshot, cluster.read(question.scope_for_appliers(snapshot, known)))
    return merge(snapshot, cluster.read(scope_for_single_objects(snapshot)))


def _flags_for(access: Access) -> list[str]:
    given = {"--kubeconfig": access.kubeconfig, "--context": access.context, "--from": access.dump}
    flags = [f"{flag}={value}" for flag, value in given.items() if value]
    return [*flags, "--complete"] if access.complete else flags
