"""The `git` program, so that the user's signing, hooks and credentials apply."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gen.errors import InputError
from gen.programs import process

_STATES = {"?": "added", "A": "added", "D": "removed", "!": "ignored"}


@dataclass(frozen=True)
class Git:
    """Paths go in and come out relative to `directory`, which may be below the top of the repository."""

    directory: Path

    def run(self, *args: str, next_step: str = "Mend that, and run the command again.", stdin: str = "") -> str:
        return process.run(["git", *args], self.directory, next_step, stdin.encode(errors="surrogateescape"))

    def ask(self, *args: str) -> str | None:
        """One line of output, or None where git says no."""
        done = process.attempt(["git", *args], self.directory)
        return None if done.returncode else done.stdout.decode(errors="surrogateescape").rstrip("\n")

    def prefix(self) -> str | None:
        """The directory's path from the top, with a final slash unless empty. None outside a repository."""
        return self.ask("rev-parse", "--show-prefix")

    def require_repository(self) -> str:
        prefix = self.prefix()
        if prefix is None:
            raise InputError(f"{self.directory} is not in a git repository", "Run `git init` there.")
        return prefix

    def commit_of(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")

    def branch(self) -> str | None:
        return self.ask("symbolic-ref", "--quiet", "--short", "HEAD")

    def remote(self) -> str | None:
        """Where `git push` would send the current branch."""
        settings = (
            f"branch.{self.branch()}.pushRemote",
            "remote.pushDefault",
            f"branch.{self.branch()}.remote",
        )
        chosen = next(filter(None, (self.ask("config", "--get", key) for key in settings)), None)
        remotes = (self.ask("remote") or "").split()
        return chosen or ("origin" if "origin" in remotes else next(iter(remotes), None))

    def status(self, paths: Sequence[str]) -> dict[str, str]:
        """Each file below `paths` that is `added`, `changed` or `removed` since HEAD, or is `ignored`."""
        prefix = self.require_repository()
        flags = ("--porcelain", "-z", "--untracked-files=all", "--ignored", "--no-renames")
        states: dict[str, str] = {}
        for entry in filter(None, self.run("status", *flags, "--", *_literal(paths)).split("\0")):
            code, path = entry[:2], entry[3:].removeprefix(prefix)
            if "U" in code or code in ("AA", "DD"):
                raise InputError(f"{path} has a merge conflict", "Resolve it, and finish the merge with git.")
            states[path] = "removed" if "D" in code else _STATES.get(code[0], "changed")
        return states

    def versions(self, pattern: str, holding: str) -> Iterator[str]:
        """The text that files matching a glob have had, on any branch, where it holds `holding`. The latest first."""
        search = ["--all", "--format=", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=AM"]
        log = self.ask("log", *search, *([f"-S{holding}"] if holding else []), "--", f":(glob){pattern}") or ""
        return (self.run("cat-file", "blob", line.split()[3]) for line in log.splitlines() if line.startswith(":"))

    def switch(self, branch: str) -> None:
        if branch.startswith("-") or self.ask("check-ref-format", f"refs/heads/{branch}") is None:
            raise InputError(f"{branch!r} is not a legal branch name", "Choose another.")
        if branch == self.branch():
            return
        tip = self.commit_of(f"refs/heads/{branch}")
        if tip not in (None, self.commit_of("HEAD")):
            raise InputError(
                f"branch {branch} exists, and is at another commit than the one that was rendered",
                "Switch to it and render again, or choose a new name.",
            )
        self.run("switch", branch) if tip else self.run("switch", "--create", branch)

    def commit(self, paths: Sequence[str], except_for: Iterable[str], message: str) -> str | None:
        """Commit what is at `paths`, and nothing else that may be staged. None if that is no change."""
        pathspec = [*_literal(paths), *(f":(exclude,literal){path}" for path in except_for)]
        self.run("add", "--all", "--", *pathspec)
        if self.ask("diff", "--cached", "--quiet", "--", *pathspec) is not None:
            return None
        self.run("commit", "--only", "--cleanup=whitespace", "--file=-", "--", *pathspec, stdin=message)
        return self.ask("rev-parse", "--short", "HEAD")

    def push(self, remote: str, branch: str) -> None:
        self.run(
            "push",
            "--set-upstream",
            "--",
            remote,
            f"refs/heads/{branch}:refs/heads/{branch}",
            next_step="The commit is safe on your branch. If the remote has moved on, run `git pull --rebase`, "
            "then `gitops-gen render` and `gitops-gen commit --push`.",
        )


def _literal(paths: Iterable[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]
