"""`ci propose`: in a GitLab job, open a merge request for what `observe` has changed.

The commit is made through the API. So git never has the token, and the clone stays as the next environment needs it.
"""

import base64
import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from gen.model.changes import FileState
from gen.model.ci_results import Delivered
from gen.repo import disk, files
from gen.repo.gitlab_api import GitLabApi, GitLabError
from gen.repo.gitlab_job import GitLabJob
from gen.repo.project import Project
from gen.report.commit_message import commit_message
from gen.report.gitlab_text import without_quick_actions
from gen.report.review_markdown import as_markdown
from gen.workflows.commit import checked_staging
from gen.workflows.diff import diff

_ACTIONS = {FileState.ADDED: "create", FileState.CHANGED: "update", FileState.REMOVED: "delete"}


def ci_propose(env: str, *, directory: Path = Path()) -> Delivered | None:
    """Propose the files that `commit` would take, or return None if there are none. A refusal is only a warning."""
    project = Project.find(directory)
    job = GitLabJob(os.environ, project.git)
    with files.exclusive(project.root, finishes_cut_off=False):
        states = checked_staging(project, [project.environment(env)]).states
    if not states:
        return None
    review = diff([env], base="HEAD", directory=project.root)
    markdown = without_quick_actions(as_markdown(review))
    artifact = f"gitops-drift-{env}.md"
    job.save_artifact(artifact, markdown)
    try:
        return Delivered(review, _open_merge_request(job, project, env, states, markdown))
    except GitLabError as error:
        lines = [
            f"no merge request was opened: {error.problem}",
            f"The review is in this log and in the artifact {artifact}.",
            f"{error.next_step} Or run `gitops-gen observe {env}` yourself, and commit.",
        ]
        return Delivered(review, warning="\n  ".join(lines))


def _open_merge_request(
    job: GitLabJob, project: Project, env: str, states: Mapping[str, FileState], description: str
) -> str:
    """Make the branch and its merge request, as far as an earlier job has not, and say what was done."""
    api = GitLabApi(job.variables, "GITOPS_GEN_DRIFT_TOKEN", "Developer")
    project_path = job.project_path()
    target = job.require("CI_COMMIT_REF_NAME")
    actions = _commit_actions(project, states)
    # The same change gets the same branch, so tomorrow's job does not propose it again.
    branch = f"observe/{env}-{hashlib.sha256(json.dumps(actions).encode()).hexdigest()[:10]}"
    if not api.exists(f"{project_path}/repository/branches/{quote(branch, safe='')}"):
        commit = {
            "branch": branch,
            "start_sha": project.git.commit_of("HEAD"),
            "commit_message": commit_message(states),
            "actions": actions,
        }
        api.request("POST", f"{project_path}/repository/commits", commit)
    elif api.request("GET", f"{project_path}/merge_requests?state=all&source_branch={quote(branch, safe='')}"):
        return f"The branch {branch} has this change, and a merge request for it."
    merge_request = {
        "source_branch": branch,
        "target_branch": target,
        "title": f"Follow the cluster of {env}",
        "description": description,
        "remove_source_branch": True,
    }
    api.request("POST", f"{project_path}/merge_requests", merge_request)
    return f"Opened a merge request for the branch {branch}."


def _commit_actions(project: Project, states: Mapping[str, FileState]) -> list[dict[str, str]]:
    prefix = project.git.require_repository()
    actions = []
    for path, state in sorted(states.items()):
        action = {"action": _ACTIONS[state], "file_path": prefix + path}
        if state is not FileState.REMOVED:
            with disk.reporting("read", path):
                content = (project.root / path).read_bytes()
            action |= {"encoding": "base64", "content": base64.b64encode(content).decode()}
        actions.append(action)
    return actions
