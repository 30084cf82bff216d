"""Reads files as they were at an earlier commit."""

import posixpath
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from gen.errors import InputError
from gen.repo.git import Git

_MOST_BY_PATH = 100  # files to read. git searches a file's directory anew for each path that it is given.


@dataclass(frozen=True)
class Base:
    """The commit with which the working tree is compared. `name` is what to call it in messages."""

    git: Git
    name: str
    commit: str  # or the empty tree, in a repository that has no commit yet

    @classmethod
    def find(cls, git: Git, ref: str | None, branch: str) -> "Base":
        """Return the merge base of HEAD with `ref` or, without one, with the branch that the applier follows."""
        git.require_repository()
        remote = git.remote() or "origin"
        if ref is None and git.head() is None:
            return cls.head(git)
        candidates = (ref, f"{remote}/{ref}") if ref else (f"{remote}/{branch}", branch)
        problem = f"there is no {candidates[0]}"
        for name in candidates:
            tip = git.commit_of(name)
            if not tip:
                continue
            merge_base = git.try_run("merge-base", tip, "HEAD")
            if merge_base:
                return cls(git, name, merge_base)
            problem = f"{name} shares no history with HEAD"
            break
        raise _no_base_error(git, problem, remote, ref or branch)

    @classmethod
    def head(cls, git: Git) -> "Base":
        if commit := git.head():
            return cls(git, "HEAD", commit)
        return cls(git, "nothing", git.run("hash-object", "-t", "tree", "--stdin").strip())

    def changed(self, directories: Sequence[str]) -> list[str]:
        """Return the files in these directories that were changed, added or removed since this commit."""
        tracked = self.git.run(
            "diff", "--name-only", "--relative", "--no-renames", "-z", self.commit, "--", *directories
        )
        new = self.git.run("ls-files", "--others", "--exclude-standard", "-z", "--", *directories)
        paths = tracked.split("\0") + new.split("\0")
        return sorted({path for path in paths if path})

    def files_containing(self, text: str, directory: str) -> list[str]:
        """Return the files in `directory` that contained this text at this commit."""
        found = self.git.try_run(
            "grep", "--files-with-matches", "-z", "--fixed-strings", "-e", text, self.commit, "--", directory
        )
        return [entry.partition(":")[2] for entry in (found or "").split("\0") if entry]

    def versions_since(self, marker: str, paths: Collection[str]) -> dict[str, list[str]]:
        """Return the texts of files before each change, from the last commit that changed `marker` on, by path."""
        last = self.git.try_run("log", "-1", "--format=%H", self.commit, "--", f":(literal){marker}")
        if not last:
            return {}
        since = (self.commit, "--not", f"{last}^@")
        # Most files have had no change, and one question tells which have.
        options = ("--full-history", "-m", "--no-renames", "--diff-filter=DMT", "--name-only", "--relative", "-z")
        directories = sorted({f":(literal){posixpath.dirname(path)}" for path in paths})
        log = self.git.run("log", "--no-show-signature", "--format=", *options, *since, "--", *directories)
        versions = {}
        for path in set(log.split("\0")).intersection(paths):
            commits = self.git.run("log", "--format=%H", *since, "--", f":(literal){path}").split()
            parents = [replace(self, commit=f"{commit}^") for commit in commits]
            versions[path] = [text for parent in parents for text in parent.read([path]).values()]
        return versions

    def removed_files(self, pattern: str) -> Iterator[dict[str, str]]:
        """Yield the last texts, by path, of the files matching a glob that each commit removed, the latest first."""
        if self.git.commit_of(self.commit) is None:
            return
        options = (
            "--no-show-signature",
            "--no-renames",
            "--diff-filter=D",
            "--name-only",
            "--relative",
            "--format=%x00%H",
        )
        log = self.git.run("log", "--full-history", "--date-order", *options, self.commit, "--", f":(glob){pattern}")
        for entry in log.split("\0")[1:]:
            commit, *paths = filter(None, entry.splitlines())
            yield replace(self, commit=f"{commit}^").read(paths)

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the text of each of these files that existed at this commit, by path."""
        wanted = self._object_names([path for path in paths if "\n" not in path])
        request = "".join(f"{name}\n" for name in wanted.values()).encode(errors="surrogateescape")
        answer = self.git.run_for_bytes("cat-file", "--batch=%(objectsize)", stdin=request)
        # For each path, git prints a line with its size, then its content and a line break, or else one line of error.
        texts = {}
        position = 0
        for path in wanted:
            header_end = answer.index(b"\n", position)
            header = answer[position:header_end]
            position = header_end + 1
            if header.isdigit():
                size = int(header)
                texts[path] = answer[position : position + size].decode("utf-8-sig", errors="surrogateescape")
                position += size + 1
        return texts

    def _object_names(self, paths: Sequence[str]) -> dict[str, str]:
        """Return a name by which git finds each file at this commit, by path. Many are named by their hashes."""
        if len(paths) <= _MOST_BY_PATH:
            return {path: f"{self.commit}:./{path}" for path in paths}
        hashes = {}
        tops = sorted({f":(literal){path.partition('/')[0]}" for path in paths})
        for entry in self.git.run("ls-tree", "-r", "-z", self.commit, "--", *tops).split("\0"):
            header, _, path = entry.partition("\t")  # `MODE TYPE HASH`
            hashes[path] = header.rpartition(" ")[2]
        return {path: hashes[path] for path in paths if path in hashes}


def _no_base_error(git: Git, problem: str, remote: str, ref: str) -> InputError:
    """Return the error for a base that was not found, with the command that would fetch it."""
    fetch = ["git", "fetch"]
    if git.is_shallow():
        problem += " in this shallow clone"
        fetch.append("--unshallow")
    fetch.append(remote)
    # Only a branch can be fetched by name. Anything else needs only the history.
    branch = ref.removeprefix(f"{remote}/")
    if git.try_run("check-ref-format", f"refs/heads/{branch}") is not None:
        fetch.append(f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}")
    return InputError(problem, f"Pass another --base, or run: {shlex.join(fetch)}")
