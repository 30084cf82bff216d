"""The jobs for review and drift, for each CI system. `directory` is the project's, from the top of the repository."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from gen import yaml
from gen.errors import InputError
from gen.kube.paths import find
from gen.repo.disk import is_present
from gen.repo.scaffold.starting import Wanted, is_ours, shipped_text, text_or_nothing

_WORKFLOWS = (".github/workflows/gitops-review.yaml", ".github/workflows/gitops-drift.yaml")
_PIPELINE = ".gitlab-ci.yml"
_PIPELINE_TO_INCLUDE = ".gitlab/gitops-gen.yml"
PATHS = (*_WORKFLOWS, _PIPELINE, _PIPELINE_TO_INCLUDE)

_DEFAULT_STAGE = "test"
_SET_SOURCE = "Set the CI variable GITOPS_GEN_SOURCE to a pinned source of gitops-gen, such as git+URL@COMMIT."


def for_github(top: Path, directory: str) -> Wanted:
    texts = {path: _filled(path.rpartition("/")[2], {"DIRECTORY": directory}) for path in _WORKFLOWS}
    return Wanted(texts, (_SET_SOURCE,))


def for_gitlab(top: Path, directory: str) -> Wanted:
    """Return the pipeline or, where the user has one, a file for it to include."""
    has_their_own = is_present(top, _PIPELINE) and not is_ours(top / _PIPELINE)
    theirs = text_or_nothing(top / _PIPELINE) if has_their_own else ""
    relative = directory if directory == "." else f"./{directory}"  # which `cd` cannot take for an option
    text = _filled("gitlab-ci.yaml", {"STAGE": _stage_in(theirs), "CHANGE_DIRECTORY": f"cd {shlex.quote(relative)}"})
    if not has_their_own:
        return Wanted({_PIPELINE: text}, (_SET_SOURCE,))
    if _PIPELINE_TO_INCLUDE in theirs:
        return Wanted({_PIPELINE_TO_INCLUDE: text}, (_SET_SOURCE,))
    include = (f"{_PIPELINE} is yours already. Add to it:", "  include:", f"  - local: {_PIPELINE_TO_INCLUDE}")
    return Wanted({_PIPELINE_TO_INCLUDE: text}, (*include, _SET_SOURCE))


# By the value of `--ci`.
SYSTEMS: Mapping[str, Callable[[Path, str], Wanted]] = {"github": for_github, "gitlab": for_gitlab}


def _stage_in(pipeline: str) -> str:
    """Return a stage that the user's pipeline has. GitLab refuses a job in any other."""
    stages = []
    with suppress(InputError):
        documents = yaml.load_all(pipeline.replace("!reference", ""), _PIPELINE, last_key_wins=True)
        stages = [stage for _, document in documents for _, stage in find(document, "stages[]")]
    # A pipeline does not start if all its jobs are in these two.
    usable = [stage for stage in stages if isinstance(stage, str) and stage not in (".pre", ".post")]
    return usable[0] if usable and _DEFAULT_STAGE not in usable else _DEFAULT_STAGE


def _filled(name: str, values: Mapping[str, str]) -> str:
    """Return a shipped file, with a quoted YAML string in place of each `@NAME@`."""
    return re.sub(r"@([A-Z_]+)@", lambda match: json.dumps(values[match[1]], ensure_ascii=False), shipped_text(name))
