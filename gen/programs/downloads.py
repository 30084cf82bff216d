"""Downloads the programs that we run from their makers, at the versions that the tests use."""

import hashlib
import io
import platform
import re
import shutil
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from gen.errors import InputError, ProgramError
from gen.programs import process
from gen.secrets.sops import Sops

_TIMEOUT_SECONDS = 120
_ATTEMPTS = 3
# By what `uname` prints.
_ARCHITECTURES = {("Linux", "x86_64"): "amd64", ("Linux", "aarch64"): "arm64"}


@dataclass(frozen=True, kw_only=True)
class Download:
    """One release of a program. In `url`, `member` and `checksums_url`, {version} and {arch} are filled in."""

    name: str
    version: str
    url: str
    member: str = ""  # the program's path in the archive, unless the download is the program itself
    sha256: Mapping[str, str] = field(default_factory=dict)  # by architecture
    checksums_url: str = ""  # the release's own list, for where `sha256` has none
    version_arguments: tuple[str, ...] = ()  # only for a program whose version shows in the manifests


HELM = Download(
    name="helm",
    version="4.2.0",
    url="https://get.helm.sh/helm-v{version}-linux-{arch}.tar.gz",
    member="linux-{arch}/helm",
    sha256={
        "amd64": "97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096",
        "arm64": "1f8de130dfbd04de64978e7b852a7a547be1404956a366608276d2520b678670",
    },
    version_arguments=("version", "--short"),
)
KUSTOMIZE = Download(
    name="kustomize",
    version="5.8.1",
    url="https://github.com/kubernetes-sigs/kustomize/releases/download/"
    "kustomize%2Fv{version}/kustomize_v{version}_linux_{arch}.tar.gz",
    member="kustomize",
    sha256={
        "amd64": "029a7f0f4e1932c52a0476cf02a0fd855c0bb85694b82c338fc648dcb53a819d",
        "arm64": "0953ea3e476f66d6ddfcd911d750f5167b9365aa9491b2326398e289fef2c142",
    },
    version_arguments=("version",),
)
SOPS = Download(
    name=Sops.name,
    version="3.13.1",
    url="https://github.com/getsops/sops/releases/download/v{version}/sops-v{version}.linux.{arch}",
    sha256={
        "amd64": "620a9d7e3352ababeca6908cea24a6e8b14ce89a448ddbd3f94f1ef3398f470a",
        "arm64": "19576fb1734dbf8fb77eda0cf0f3a2218f99bf4d33b814318e5e10d6babb9820",
    },
)
KUBESEAL = Download(
    name="kubeseal",
    version="0.27.1",
    url="https://github.com/bitnami-labs/sealed-secrets/releases/download/"
    "v{version}/kubeseal-{version}-linux-{arch}.tar.gz",
    member="kubeseal",
    checksums_url="https://github.com/bitnami-labs/sealed-secrets/releases/download/"
    "v{version}/sealed-secrets_{version}_checksums.txt",
)
BY_CIPHER = {SOPS.name: SOPS}


def is_on_path(download: Download, *, exact: bool) -> bool:
    """Say whether PATH has the program. With `exact`, a version that could render otherwise does not count."""
    if not shutil.which(download.name):
        return False
    if not (exact and download.version_arguments):
        return True
    printed = process.attempt([download.name, *download.version_arguments], Path()).stdout.decode(errors="replace")
    return re.findall(r"\d+\.\d+\.\d+", printed)[:1] == [download.version]


def install(download: Download, directory: Path) -> None:
    """Put the program into a directory, if the download has the right checksum."""
    by_hand = f"Run the job again, or put {download.name} {download.version} on its PATH yourself."
    system, machine = platform.system(), platform.machine()
    if (system, machine) not in _ARCHITECTURES:
        raise ProgramError(f"no download of {download.name} is known for {system} on {machine}", "Install it on PATH.")
    parts = {"version": download.version, "arch": _ARCHITECTURES[system, machine]}
    url = download.url.format_map(parts)
    expected = download.sha256.get(parts["arch"])
    if expected is None:
        expected = _listed_checksum(_fetch(download.checksums_url.format_map(parts), by_hand), url.rpartition("/")[2])
    content = _fetch(url, by_hand)
    if hashlib.sha256(content).hexdigest() != expected:
        raise ProgramError(f"{url} does not have its checksum, so {download.name} was not installed", by_hand)
    if download.member:
        content = _file_in_archive(content, download.member.format_map(parts), url, by_hand)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        unfinished = directory / f".{download.name}.part"  # half a program on PATH would count as installed
        unfinished.write_bytes(content)
        unfinished.chmod(0o755)
        unfinished.replace(directory / download.name)
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error.strerror}", "Pass another --into.") from None


def _fetch(url: str, next_step: str) -> bytes:
    cause = ""
    for _ in range(_ATTEMPTS):
        try:
            with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        except (OSError, HTTPException) as error:
            cause = str(getattr(error, "reason", error))
    raise ProgramError(f"cannot download {url}: {cause}", next_step)


def _listed_checksum(listing: bytes, file_name: str) -> str | None:
    """Return a file's checksum from a list in the format of `sha256sum`."""
    for line in listing.decode(errors="replace").splitlines():
        checksum, _, name = line.partition(" ")
        if name.strip(" *") == file_name:
            return checksum
    return None


def _file_in_archive(archive: bytes, path: str, url: str, next_step: str) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(archive)) as unpacked:
        for member in unpacked:
            if member.name == path and (file := unpacked.extractfile(member)):
                return file.read()
    raise ProgramError(f"{url} has no file {path}", next_step)
