"""What a GitLab job knows from its variables and its clone."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from gen.errors import InputError, ProgramError
from gen.repo.disk import reporting
from gen.repo.git import Git


@dataclass(frozen=True)
class GitLabJob:
    variables: Mapping[str, str]
    git: Git

    def require(self, name: str) -> str:
        """Return a variable that GitLab predefines."""
        if not self.variables.get(name):
            raise InputError(
                f"{name} is not set",
                "Run this command in the job that `gitops-gen init ENV --ci gitlab` writes for it.",
            )
        return self.variables[name]

    def project_path(self) -> str:
        """Return the API's path to the project that the job runs in."""
        return f"projects/{quote(self.require('CI_PROJECT_ID'), safe='')}"

    def merge_request_path(self) -> str:
        """Return the API's path to the merge request. That of a fork belongs to another project than the job."""
        project = self.variables.get("CI_MERGE_REQUEST_PROJECT_ID") or self.require("CI_PROJECT_ID")
        number = self.require("CI_MERGE_REQUEST_IID")
        return f"projects/{quote(project, safe='')}/merge_requests/{quote(number, safe='')}"

    def fetch_base(self) -> str:
        """Return the commit from which the clone differs only by the merge request, and fetch what it lacks of that.

        In a merged-results pipeline or a merge train, the clone also has what others have merged since the diff's base.
        """
        base = self.variables.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or self.require(
            "CI_MERGE_REQUEST_DIFF_BASE_SHA"
        )
        with suppress(ProgramError):  # the clone may have enough, and if not, `diff` says what is missing
            if self.git.is_shallow():  # a variable of the project overrides the job's GIT_DEPTH
                self.git.run("fetch", "--no-tags", "--unshallow", "--", "origin", base)
            elif not self.git.commit_of(base):
                self.git.run("fetch", "--no-tags", "--", "origin", base)
        source = self.variables.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
        if source and source == self.git.commit_of("HEAD^2"):
            base = "HEAD^1"
        commit = self.git.commit_of(base)
        return self.git.run("rev-parse", "--short", commit).strip() if commit else base

    def save_artifact(self, name: str, text: str) -> None:
        """Write a file at the top of the repository, which is where the runner looks for artifacts."""
        path = self.git.directory / self.git.run("rev-parse", "--show-cdup").strip() / name
        with reporting("write", name):
            path.unlink(missing_ok=True)  # the branch may have a link of that name
            path.write_text(text, encoding="utf-8")
