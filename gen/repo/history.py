"""What files held at an earlier commit."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gen.errors import InputError
from gen.programs import process
from gen.repo.git import Git


@dataclass(frozen=True)
class Base:
    git: Git
    name: str
    commit: str  # or the empty tree, in a repository that has no commit yet

    @classmethod
    def find(cls, git: Git, ref: str | None, branch: str) -> "Base":
        """The merge base of HEAD with `ref` or, without one, with the branch that the applier follows."""
        git.require_repository()
        remote = git.remote() or "origin"
        if ref is None and git.commit_of("HEAD") is None:
            return cls(git, "nothing", git.run("hash-object", "-t", "tree", "--stdin").strip())
        candidates = (ref, f"{remote}/{ref}") if ref else (f"{remote}/{branch}", branch)
        name, tip = next(((name, tip) for name in candidates if (tip := git.commit_of(name))), (candidates[0], None))
        if base := tip and git.ask("merge-base", tip, "HEAD"):
            return cls(git, name, base)
        wanted = (ref or branch).removeprefix(f"{remote}/")
        is_shallow = git.ask("rev-parse", "--is-shallow-repository") == "true"
        # Only a branch can be fetched by name. Anything else needs only the history.
        refspec = (
            [f"+refs/heads/{wanted}:refs/remotes/{remote}/{wanted}"]
            if git.ask("check-ref-format", f"refs/heads/{wanted}") is not None
            else []
        )
        fetch = shlex.join(["git", "fetch", *(["--unshallow"] if is_shallow else []), remote, *refspec])
        problem = f"{name} shares no history with HEAD" if tip else f"there is no {name}"
        raise InputError(
            f"{problem}{' in this shallow clone' if is_shallow else ''}", f"Pass another --base, or run: {fetch}"
        )

    def changed(self, directories: Sequence[str]) -> list[str]:
        """The files that differ in the working tree, or are new there, or are gone."""
        tracked = self.git.run(
            "diff", "--name-only", "--relative", "--no-renames", "-z", self.commit, "--", *directories
        )
        new = self.git.run("ls-files", "--others", "--exclude-standard", "-z", "--", *directories)
        return sorted(set(filter(None, f"{tracked}\0{new}".split("\0"))))

    def holding(self, text: str, directory: str) -> list[str]:
        found = self.git.ask(
            "grep", "--files-with-matches", "-z", "--fixed-strings", "-e", text, self.commit, "--", directory
        )
        return [entry.partition(":")[2] for entry in (found or "").split("\0") if entry]

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        """Those that existed."""
        wanted = [path for path in paths if "\n" not in path]
        request = "".join(f"{self.commit}:./{path}\n" for path in wanted).encode(errors="surrogateescape")
        answer = process.attempt(["git", "cat-file", "--batch=%(objectsize)"], self.git.directory, request).stdout
        texts, start = {}, 0
        for path in wanted:
            end = answer.index(b"\n", start)
            header, start = answer[start:end], end + 1
            if header.isdigit():
                texts[path] = answer[start : start + int(header)].decode("utf-8-sig", errors="surrogateescape")
                start += int(header) + 1
        return texts
