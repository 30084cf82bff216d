"""The part of `adopt --charts` that needs `helm`: finds each release's chart, and renders it with its values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from posixpath import relpath

from gen import progress
from gen.adopt.releases import Recovered, Recovery
from gen.charts import archives, candidates, rebuilding
from gen.charts.private_values import ReleaseTexts
from gen.charts.release_records import Records, ReleaseRecord
from gen.errors import GenError, InputError, ProgramError
from gen.kube.objects import Obj
from gen.kube.paths import leaves
from gen.model import layout
from gen.model.changes import HIDDEN
from gen.model.chart_settings import CHART_NAME, CHART_VERSION
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.programs import helm
from gen.programs.chart_repositories import ChartNotFound, Repositories, repositories
from gen.programs.helm import ChartRunner
from gen.repo import chart_store
from gen.repo.building import render_chart
from gen.repo.chart_cache import ChartCache
from gen.repo.project import Environment
from gen.repo.withholding import with_marks, withhold

_SHORTEST_HIDDEN = 4
_WITH_HELM = "Do that with Helm itself, and adopt again."


class _OtherChart(Exception):
    """A candidate is not the chart that was installed. The message says how it differs."""


@dataclass(frozen=True)
class _Candidate:
    origin: str  # in words
    repo: str
    archive: bytes


def recover_releases(
    environment: Environment, sources: Sources, snapshot: Snapshot, records: Records, repos: Sequence[str]
) -> Recovery:
    """Recover each of these releases, or say why not. A repository that fails is an error: it may have the chart."""
    recovery = Recovery(failures=dict(records.failures))
    if not records.usable:
        return recovery
    helm.identity()  # which fails if there is no helm
    with repositories() as fetcher:
        for repo in repos:
            if not repo.startswith("oci://"):
                fetcher.index_of(repo)
        search = _Search(environment, sources, fetcher, repos)
        for release, record in progress.counted("Finding the charts", records.usable.items()):
            texts = ReleaseTexts(record, snapshot.objects, sources.overlay.adopt)
            outcome = search.recover(record, texts)
            if isinstance(outcome, Recovered):
                recovery.recovered.append(outcome)
            else:
                recovery.failures[release] = InputError(_without_values(outcome.problem, record), outcome.next_step)
    return recovery


class _Search:
    def __init__(self, environment: Environment, sources: Sources, fetcher: Repositories, repos: Sequence[str]) -> None:
        self._environment = environment
        self._sources = sources
        self._fetcher = fetcher
        self._given_repos = repos
        self._new_archives: dict[str, bytes] = {}

    def recover(self, record: ReleaseRecord, texts: ReleaseTexts) -> Recovered | GenError:
        if not (re.fullmatch(CHART_NAME, record.chart_name) and re.fullmatch(CHART_VERSION, record.chart_version)):
            return InputError("its chart's name or version cannot be a file's name", "Add the chart as an app by hand.")
        rejections: list[str] = []
        for candidate in self._matching(record, rejections):
            try:
                return self._from_archive(record, texts, candidate)
            except _OtherChart as difference:
                rejections.append(f"{candidate.origin} {difference}")
            except ProgramError as error:
                return InputError(error.problem, f"Set values with which it renders without a cluster. {_WITH_HELM}")
            except GenError as error:
                return InputError(error.problem, f"{error.next_step} {_WITH_HELM}")
        try:
            return self._from_record(record, texts)
        except GenError as error:
            chart = f"{record.chart_name} {record.chart_version}"
            found = f"{chart} {'; '.join(rejections)}" if rejections else f"no repository has {chart}"
            return InputError(f"{found}, and it cannot be rebuilt: {error.problem}", rebuilding.ASK_FOR_REPOSITORY)

    def _matching(self, record: ReleaseRecord, rejections: list[str]) -> Iterator[_Candidate]:
        """Yield the candidates whose files match the record, and note why the others do not."""
        with_other_defaults = []
        for candidate in self._candidates(record):
            files = archives.unpack(candidate.archive, candidate.origin)
            if difference := candidates.why_other_files(files, record, candidate.origin):
                rejections.append(f"{candidate.origin} {difference}")
            elif not (difference := candidates.why_other_defaults(files, record, candidate.origin)):
                yield candidate
            elif record.revision > 1:  # after `--reuse-values`, the record has an older version's defaults
                with_other_defaults.append(candidate)
            else:
                rejections.append(f"{candidate.origin} {difference}")
        yield from with_other_defaults

    def _candidates(self, record: ReleaseRecord) -> Iterator[_Candidate]:
        project = self._environment.project
        path = layout.chart_archive(record.chart_name, record.chart_version)
        lock = chart_store.read_lock(project, path)
        if project.exists(path) and lock and lock.repo:
            yield _Candidate(f"in {path}", lock.repo, chart_store.read_archive(project, path))
        failure = None
        for repo in dict.fromkeys([*self._given_repos, *self._fetcher.known]):
            try:
                fetched = self._fetcher.fetch(repo, record.chart_name, record.chart_version)
            except ChartNotFound:
                continue
            except ProgramError as error:
                if repo in self._given_repos:
                    raise
                failure = ProgramError(error.problem, f"{error.next_step} If it is gone, use `helm repo remove`.")
                continue
            yield _Candidate(f"from {repo}", repo, fetched.archive)
        if failure:
            raise failure
        if project.exists(path) and not lock:
            yield _Candidate(f"in {path}", "", chart_store.read_archive(project, path))

    def _from_archive(self, record: ReleaseRecord, texts: ReleaseTexts, candidate: _Candidate) -> Recovered:
        files = chart_store.files_in_archive(candidate.archive, candidate.origin)
        with helm.chart_runner(files, record.chart_name, record.release, self._sources.capabilities) as runner:
            values = _best_values(runner, record)
            # The record has no subchart to compare. But a post-renderer or an upgrade could explain a difference.
            if record.from_subcharts and record.revision == 1:
                rendered = runner.render(values)
                in_subcharts = candidates.differing_objects(record.from_subcharts, rendered)
                if in_subcharts and set(candidates.differing_objects(record.objects, rendered)) <= set(in_subcharts):
                    raise _OtherChart(f"has a subchart that gives another {in_subcharts[0]}")
            values = with_marks(values, withhold(runner, values, texts))
        return self._recovered(record, candidate.repo, candidate.archive, values)

    def _from_record(self, record: ReleaseRecord, texts: ReleaseTexts) -> Recovered:
        rebuilt = rebuilding.rebuild(record, texts)
        target = (record.chart_name, record.release, self._sources.capabilities)
        with helm.chart_runner(rebuilt.files, *target) as runner:
            values = _best_values(runner, record)
            if rebuilt.left_out:
                with helm.chart_runner(rebuilt.files | rebuilt.left_out, *target) as with_all_files:
                    differing = rebuilding.first_difference(with_all_files.render(values), runner.render(values))
                if differing:
                    raise InputError(f"{differing} needs one of its files that may be private", "")
            marks = withhold(runner, values, texts, record.defaults)
        files, values = rebuilding.without_private_defaults(rebuilt.files, values, marks, texts)
        return self._recovered(record, "", archives.pack(files, record.chart_name), values, is_rebuilt=True)

    def _recovered(
        self, record: ReleaseRecord, repo: str, archive: bytes, values: Obj, is_rebuilt: bool = False
    ) -> Recovered:
        settings = ({"repo": repo} if repo else {}) | {"name": record.chart_name, "version": record.chart_version}
        path = layout.chart_archive(record.chart_name, record.chart_version)
        if self._holds_another(path, archive):
            name = f"{record.release.namespace}-{record.release.name}-{record.chart_name}"
            path = layout.chart_archive(f"{self._sources.env}-{name}", record.chart_version)
            settings["chart"] = relpath(path, self._sources.layout.directory)
            if self._holds_another(path, archive):
                raise InputError(f"{path} holds another chart", "Rename that file.")
        cache = ChartCache(self._environment.project.cache)
        rendered = render_chart(cache, archive, path, record.release, values, self._sources.capabilities)
        self._new_archives[path] = archive
        kept = {} if self._environment.project.exists(path) else chart_store.files_to_keep(path, archive, repo)
        return Recovered(record, settings, values, rendered, kept, is_rebuilt)

    def _holds_another(self, path: str, archive: bytes) -> bool:
        project = self._environment.project
        if path not in self._new_archives and project.exists(path):
            return chart_store.read_archive(project, path) != archive
        return self._new_archives.get(path, archive) != archive


def _best_values(runner: ChartRunner, record: ReleaseRecord) -> Obj:
    """Return the user's values, with large numbers as text if the chart then gives more of what was installed."""
    as_text = candidates.with_large_numbers_as_text(record.values)
    if as_text is record.values:
        return record.values
    differing = candidates.differing_objects(record.objects, runner.render(record.values))
    try:
        is_closer = len(candidates.differing_objects(record.objects, runner.render(as_text))) < len(differing)
    except GenError:  # its schema wants numbers
        is_closer = False
    return as_text if is_closer else record.values


def _without_values(message: str, record: ReleaseRecord) -> str:
    """Hide the release's values in a message from Helm, which may quote one."""
    texts = {str(value) for _, value in leaves(record.values) if type(value) in (str, int)}
    head, colon, complaint = message.partition("failed:\n")
    for text in sorted(texts, key=len, reverse=True):
        if len(text) >= _SHORTEST_HIDDEN:
            complaint = complaint.replace(text, HIDDEN)
    return head + colon + complaint
