"""`init`: start a project, or add an environment to one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Literal

from gen import yaml
from gen.errors import InputError
from gen.model import names, parsing
from gen.model.overlay import ApplierType, Overlay
from gen.repo import files, scaffold, shipped
from gen.repo.git import Git
from gen.repo.project import Environment, Project

_EXAMPLES = """\
labels:  # for the top-level metadata of every object
  team: platform
adopt:
  include:
  - manager: my-script
  exclude:
  - {kind: ConfigMap, name: "scratch-*"}
  groups:
  - {namespace: "monitoring-*", app: monitoring}
"""
# A CI checkout keeps its token in the remote's URL.
_CREDENTIALS = re.compile(r"^(https?://)[^/]*@")


@dataclass(frozen=True)
class Initialised:
    written: tuple[str, ...]
    started_repository: bool


def init(
    env: str,
    *,
    applier: ApplierType | None = None,
    repo_url: str | None = None,
    context: str | None = None,
    templates: Sequence[str] = (),
    ci: Literal["github"] | None = None,
    directory: Path = Path(),
) -> Initialised:
    """Write an environment's overlay and copy in shipped templates. Starts a git repository if there is none."""
    project = Project.around(directory) or Project(directory.resolve())
    environment, git = Environment(project, names.check_name(env, "an environment")), Git(project.root)
    templates = names.as_list(templates)
    for name in sorted(set(templates) - set(shipped.template_names())):
        raise InputError(
            f"no template {name!r} comes with gitops-gen", f"It has {', '.join(shipped.template_names())}."
        )
    # A template is the user's once it is copied, and half of a newer one would not fit it.
    wanted = (name for name in templates if not project.exists(f"templates/{name}"))
    changes = {each.path: each.text for name in wanted for each in shipped.template_files(name).values()}
    changes |= scaffold.project_files(project.root)
    prefix = git.prefix()
    top = (project.root / (git.ask("rev-parse", "--show-cdup") or "")).resolve()
    workflows = scaffold.github_files(top, (prefix or ".").removesuffix("/")) if ci else {}
    if not project.exists(environment.overlay_path):
        changes[environment.overlay_path] = _overlay(environment, git, applier, repo_url, context)
    elif not (changes or templates or ci):
        raise InputError(f"{environment.overlay_path} exists already", "Edit it, or choose another name.")
    if prefix is None:
        git.run("init", "--initial-branch=main")
    for root, wanted_there in ((project.root, changes), (top, workflows)):
        if wanted_there:
            with files.exclusive(root):
                files.save(root, wanted_there, ["init", env])
    return Initialised((*changes, *workflows), started_repository=prefix is None)


def _overlay(
    environment: Environment, git: Git, applier: ApplierType | None, repo_url: str | None, context: str | None
) -> str:
    if applier is None:
        raise InputError("a new environment needs an applier", "Pass --applier argocd or --applier flux.")
    if repo_url and re.match(r"https?://[^/]*:[^/]*@", repo_url):
        raise InputError("--repo-url holds a password", "Leave it out: the applier has credentials of its own.")
    prefix = git.prefix()
    remote = git.remote()
    url = repo_url or _CREDENTIALS.sub(r"\1", (remote and git.ask("remote", "get-url", "--", remote)) or "")
    repo = {"url": url, "branch": _main_branch(git, remote), "path": (prefix or ".").removesuffix("/")}
    settings = {"version": 1, "applier": {"type": applier}, "context": context, "repo": _given(repo)}
    text = f"{yaml.dump(_given(settings))}\n{indent(_EXAMPLES, '# ')}"
    parsing.parse(Overlay, text, environment.overlay_path)
    return text


def _main_branch(git: Git, remote: str | None) -> str:
    """People run `init` on a branch for a pull request, which is not the one for the applier to follow."""
    default = git.ask("symbolic-ref", "--quiet", "--short", f"refs/remotes/{remote}/HEAD")
    return default.removeprefix(f"{remote}/") if default else git.branch() or "main"


def _given(settings: dict[str, object] | dict[str, str]) -> dict[str, object]:
    return {key: value for key, value in settings.items() if value}
