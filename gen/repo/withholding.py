"""Replaces a release's private values by marks. It runs the chart with placeholders, to see where each value shows."""

from collections.abc import Sequence
from functools import cached_property

from gen.charts import placeholders
from gen.charts.placeholders import WITHHELD, mark_with_length
from gen.charts.private_values import Reach, ReleaseTexts, reach_of
from gen.credentials.literals import is_name
from gen.errors import GenError, InputError
from gen.kube.objects import Obj
from gen.kube.paths import ABSENT, Path, format_path, get, leaves, with_value
from gen.model.values import merge_values
from gen.programs.helm import ChartRunner

_SMALLEST_PIN = 1000


def withhold(runner: ChartRunner, values: Obj, texts: ReleaseTexts, defaults: Obj | None = None) -> dict[Path, str]:
    """Return the mark for each value that is a credential, or that shows only in Secrets.

    Of the `defaults`, which are too many to try, only credentials and those that a Secret quotes count.
    """
    merged = merge_values(defaults or {}, values)
    trials = _Trials(runner, merged, texts)
    credentials = texts.credentials(merged)
    marks = dict.fromkeys(credentials, WITHHELD)
    if credentials and trials.reach(marks) is None:
        marks = {path: trials.accepted_mark(path) for path in credentials}
    if not texts.has_secrets:
        return marks
    # Those that a Secret quotes are likely to be alike, and so are the rest. That saves many runs.
    quoted, others = [], []
    for path, value in leaves(merged):
        if path in marks or not value or type(value) not in (str, int):
            continue
        if texts.is_in_a_secret(value):
            quoted.append(path)
        elif get(values, path) is not ABSENT and (type(value) is str or value >= _SMALLEST_PIN):
            others.append(path)
    return marks | trials.only_in_secrets(quoted) | trials.only_in_secrets(others)


def with_marks(values: Obj, marks: dict[Path, str]) -> Obj:
    for path, mark in marks.items():
        values = with_value(values, path, mark)
    return values


class _Trials:
    def __init__(self, runner: ChartRunner, values: Obj, texts: ReleaseTexts) -> None:
        self._runner = runner
        self._values = values
        self._texts = texts

    @cached_property
    def _usual_runs(self) -> tuple[list[Obj], list[Obj]]:
        return self._runner.run(self._values), self._runner.run(self._values)

    def reach(self, marks: dict[Path, str]) -> Reach | None:
        """Return what these marks change, or None if the chart refuses their placeholders."""
        usual, again = self._usual_runs
        filled = placeholders.fill(with_marks(self._values, marks))
        try:
            return reach_of(usual, again, self._runner.run(filled.values), filled.placeholders)
        except GenError:
            return None

    def accepted_mark(self, path: Path) -> str:
        for mark in (WITHHELD, mark_with_length(get(self._values, path))):
            if self.reach({path: mark}) is not None:
                return mark
        raise InputError(
            f"the value {format_path(path)} must stay out of git, and the chart takes no placeholder for it",
            "Point the release at an existing Secret.",
        )

    def only_in_secrets(self, paths: Sequence[Path]) -> dict[Path, str]:
        """Find, by halving, those of these values that change Secrets and nothing else."""
        marks = dict.fromkeys(paths, WITHHELD)
        reach = self.reach(marks) if paths else Reach.NOTHING
        if reach is Reach.NOTHING:
            return {}
        are_quoted = all(self._texts.is_in_a_secret(get(self._values, path)) for path in paths)
        if reach is Reach.SECRETS and (are_quoted or len(paths) == 1):
            return marks
        if len(paths) > 1:
            half = len(paths) // 2
            return self.only_in_secrets(paths[:half]) | self.only_in_secrets(paths[half:])
        value = get(self._values, paths[0])
        # A word or a number that the chart insists on is a choice from a list, and no secret.
        if reach is None and are_quoted and isinstance(value, str) and not is_name(value):
            mark = self.accepted_mark(paths[0])
            if self.reach({paths[0]: mark}) is Reach.SECRETS:
                return {paths[0]: mark}
        return {}
