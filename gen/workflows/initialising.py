"""`init`: start a project, or add an environment to one."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from gen.errors import InputError
from gen.kube import yaml
from gen.model import names, schema
from gen.model.overlay import ApplierType, Overlay
from gen.project import files
from gen.project.git import Git
from gen.project.layout import Environment, Project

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
    applier: ApplierType,
    repo_url: str | None = None,
    context: str | None = None,
    directory: Path = Path(),
) -> Initialised:
    """Write `overlays/ENV/overlay.yaml`, and start a git repository if there is none."""
    project = Project.around(directory) or Project(directory.resolve())
    environment = Environment(project, names.check_name(env, "an environment"))
    if project.exists(environment.overlay_path):
        raise InputError(f"{environment.overlay_path} exists already", "Edit it, or choose another name.")
    if repo_url and re.match(r"https?://[^/]*:[^/]*@", repo_url):
        raise InputError("--repo-url holds a password", "Leave it out: the applier has credentials of its own.")
    git = Git(project.root)
    prefix = git.prefix()
    remote = git.remote()
    url = repo_url or _CREDENTIALS.sub(r"\1", (remote and git.ask("remote", "get-url", "--", remote)) or "")
    repo = {"url": url, "branch": _main_branch(git, remote), "path": (prefix or ".").removesuffix("/")}
    settings = {"version": 1, "applier": {"type": applier}, "context": context, "repo": _given(repo)}
    text = f"{yaml.dump(_given(settings))}\n{indent(_EXAMPLES, '# ')}"
    schema.parse(Overlay, text, environment.overlay_path)
    changes = {environment.overlay_path: text}
    if prefix is None:
        git.run("init", "--initial-branch=main")
    with files.exclusive(project.root):
        files.save(project.root, changes, f"init {env}")
    return Initialised(tuple(changes), started_repository=prefix is None)


def _main_branch(git: Git, remote: str | None) -> str:
    """People run `init` on a branch for a pull request, which is not the one for the applier to follow."""
    default = git.ask("symbolic-ref", "--quiet", "--short", f"refs/remotes/{remote}/HEAD")
    return default.removeprefix(f"{remote}/") if default else git.branch() or "main"


def _given(settings: dict[str, object] | dict[str, str]) -> dict[str, object]:
    return {key: value for key, value in settings.items() if value}
