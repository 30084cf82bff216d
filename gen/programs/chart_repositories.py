"""Fetches charts through the real `helm`, so that the user's logins and certificates apply."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory, mkdtemp

from gen import yaml
from gen.charts import archives
from gen.errors import ProgramError
from gen.kube.objects import Obj, dig
from gen.programs import process

_LOGIN = re.compile(r"(?<=://)[^/@\s]*@")
_ON_LOOPBACK = re.compile(r"oci://(localhost|127(\.\d+){3}|\[::1\])[:/]")
# A registry answers alike for a chart that it lacks and for one that we may not see.
_NOT_IN_REGISTRY = re.compile(
    r"not found|name unknown|unable to locate any tags|could not locate a version|denied|unauthorized|\b40[134]\b:",
    re.IGNORECASE,
)
_NEXT_STEP = "Check the URL and the network. Log in with `helm repo add` or `helm registry login`."


class ChartNotFound(ProgramError):
    """The repository answers, and lacks the chart or that version of it."""


@dataclass(frozen=True)
class Fetched:
    repo: str
    version: str
    archive: bytes


class Repositories:
    """Each index is downloaded once, into a temporary directory. The user's own cache is left as it is."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._parsed_indexes: dict[str, Obj] = {}
        self._failures: dict[str, ProgramError] = {}

    @cached_property
    def known(self) -> dict[str, str]:
        """The name of each repository in the user's `helm repo list`, by its URL."""
        done = process.attempt(["helm", "repo", "list", "--output=json"], self._directory)
        if done.returncode:  # as Helm 3 does when the list is empty
            return {}
        return {_LOGIN.sub("", each["url"]).rstrip("/"): each["name"] for each in json.loads(done.stdout or b"[]")}

    def fetch(self, repo: str, name: str, version: str | None) -> Fetched:
        """Return a chart's archive, checked against its digest. With no version, that is the newest stable one."""
        destination = Path(mkdtemp(dir=self._directory))
        flags = [f"--destination={destination}", *([f"--version={version}"] if version else [])]
        if repo.startswith("oci://"):
            self._pull_from_registry(repo, name, version, flags)  # which gives content by its digest
        else:
            self._pull_from_index(repo, name, version, flags)
        archive = next(destination.iterdir()).read_bytes()
        source = f"{name} from {repo}"
        metadata = archives.metadata_of(archives.unpack(archive, source), source)
        fetched = Fetched(repo, str(metadata["version"]), archive)
        if metadata["name"] != name or (version and version.removeprefix("v") != fetched.version.removeprefix("v")):
            problem = f"{repo} gave {metadata['name']} {fetched.version} for {name} {version or ''}".rstrip()
            raise ProgramError(problem, "Give one exact version, as the repository lists it.")
        if not repo.startswith("oci://"):
            self._check_digest(fetched, name)
        return fetched

    def _pull_from_registry(self, repo: str, name: str, version: str | None, flags: list[str]) -> None:
        command = ["helm", "pull", f"{repo}/{name}", *flags]
        done = process.attempt(command, self._directory)
        if done.returncode and _ON_LOOPBACK.match(f"{repo}/") and b"HTTP response to HTTPS client" in done.stderr:
            done = process.attempt([*command, "--plain-http"], self._directory)
        if not done.returncode:
            return
        if _NOT_IN_REGISTRY.search(process.complaint_of(done)):
            problem = f"{repo} has no {name} {version or 'in a stable version'}, or does not show it"
            raise ChartNotFound(f"{problem}:\n  {_complaint(done)}", "Check the name and the version, and the login.")
        raise ProgramError(f"cannot fetch {name} from {repo}:\n  {_complaint(done)}", _NEXT_STEP)

    def _pull_from_index(self, repo: str, name: str, version: str | None, flags: list[str]) -> None:
        versions = [str(dig(entry, "version")) for entry in self._entries(repo, name)]
        if not versions:
            raise ChartNotFound(f"{repo} has no chart {name}", "Check its name.")
        if version and version.removeprefix("v") not in [each.removeprefix("v") for each in versions]:
            raise ChartNotFound(f"{repo} has no version {version} of {name}", f"It has {', '.join(versions[:5])}.")
        done = self._helm(repo, "pull", f"{self._name_of(repo)}/{name}", *flags)
        if done.returncode:
            raise ProgramError(f"cannot fetch {name} from {repo}:\n  {_complaint(done)}", _NEXT_STEP)

    def _check_digest(self, fetched: Fetched, name: str) -> None:
        """Compare an archive with the digest in the index, which Helm does not do."""
        listed = {
            str(entry["digest"]).removeprefix("sha256:")
            for entry in self._entries(fetched.repo, name)
            if str(dig(entry, "version")).removeprefix("v") == fetched.version.removeprefix("v") and entry.get("digest")
        }
        if listed and hashlib.sha256(fetched.archive).hexdigest() not in listed:
            raise ProgramError(
                f"{name} {fetched.version} from {fetched.repo} does not have the digest that the index gives it",
                "It is damaged, or has been replaced. Tell the repository's owner.",
            )

    def _entries(self, repo: str, name: str) -> list[Obj]:
        text = self.index_of(repo)
        if name not in text:  # a large index takes many seconds to parse
            return []
        if repo not in self._parsed_indexes:
            documents = yaml.load_all(text, f"the index of {repo}", last_key_wins=True)
            self._parsed_indexes[repo] = documents[0][1] if documents else {}
        entries = dig(self._parsed_indexes[repo], "entries", name)
        return entries if isinstance(entries, list) else []

    def index_of(self, repo: str) -> str:
        """Return the text of a repository's index. One that has failed is not asked again."""
        if repo in self._failures:
            raise self._failures[repo]
        path = self._directory / f"{self._name_of(repo)}-index.yaml"
        if not path.exists():
            self._download_index(repo, path)
        return path.read_text(encoding="utf-8")

    def _download_index(self, repo: str, path: Path) -> None:
        if repo in self.known:
            done = self._helm(repo, "repo", "update", "--", self._name_of(repo))
        else:
            done = self._helm(repo, "repo", "add", "--", self._name_of(repo), repo)
        if done.returncode or not path.exists():  # Helm 3 reports a failed update, and ends with status 0
            problem = f"cannot read the chart repository {repo}:\n  {_complaint(done)}"
            self._failures[repo] = ProgramError(problem, _NEXT_STEP)
            raise self._failures[repo]

    def _name_of(self, repo: str) -> str:
        return self.known.get(repo) or f"repo-{hashlib.sha256(repo.encode()).hexdigest()[:8]}"

    def _helm(self, repo: str, *arguments: str) -> CompletedProcess[bytes]:
        env = {"HELM_REPOSITORY_CACHE": str(self._directory)}
        if repo not in self.known:
            env["HELM_REPOSITORY_CONFIG"] = str(self._directory / "repositories.yaml")
        return process.attempt(["helm", *arguments], self._directory, env=env)


def _complaint(done: CompletedProcess[bytes]) -> str:
    return _LOGIN.sub("", process.complaint_of(done))


@contextmanager
def repositories() -> Iterator[Repositories]:
    with TemporaryDirectory() as directory:
        yield Repositories(Path(directory))
