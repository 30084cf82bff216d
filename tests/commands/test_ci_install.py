"""`ci install`, with a server on loopback in place of the programs' makers."""

import hashlib
import io
import os
import platform
import subprocess
import tarfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import pytest

from gen.programs import downloads
from gen.secrets import CIPHERS
from lab import tools
from tests.commands.gitlab_mock import serving

NAMES = ("HELM", "KUSTOMIZE", "SOPS", "KUBESEAL")
CHART = {"helm": {"repo": "https://charts.example.com", "name": "redis", "version": "1.0.0"}}


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path)
        self.send_response(200 if content else 404)
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *_):
        pass


def packed(path, content):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        member = tarfile.TarInfo(path)
        member.size = len(content)
        tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


@pytest.fixture
def files(offline, monkeypatch, tmp_path):
    """What the server has, by path: a script for each program, packed and listed as its release is. PATH is empty."""
    monkeypatch.setenv("PATH", str(tmp_path / "on-path"))
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    with serving(HTTPServer(("127.0.0.1", 0), Files)) as server:
        server.files = {}

        def publish(url, content):
            path = urlsplit(url.format_map(parts)).path
            server.files[path] = content
            return f"http://127.0.0.1:{server.server_port}{path}"

        for name in NAMES:
            real = getattr(downloads, name)
            parts = {"version": real.version, "arch": "arm64"}
            script = f"#!/bin/sh\necho v{real.version}\n".encode()
            content = packed(real.member.format_map(parts), script) if real.member else script
            checksum = hashlib.sha256(content).hexdigest()
            local = replace(real, url=publish(real.url, content), sha256={"arm64": checksum} if real.sha256 else {})
            if real.checksums_url:
                listing = f"{'0' * 64}  other.tar.gz\n{checksum}  {local.url.rpartition('/')[2]}\n"
                local = replace(local, checksums_url=publish(real.checksums_url, listing.encode()))
            monkeypatch.setattr(downloads, name, local)
        monkeypatch.setitem(downloads.BY_CIPHER, "sops", downloads.SOPS)
        yield server.files


@pytest.mark.parametrize(
    ("settings", "options", "installed"),
    [
        ({}, ["--secrets"], []),
        ({"apps": {"cache": CHART, "shop": {"kustomize": "shop"}}}, [], ["helm", "kustomize"]),
        ({"secrets": "sops"}, [], []),
        ({"secrets": "sops"}, ["--secrets"], ["sops"]),
        ({"secrets": "sealed", "sealing": {"cert": "sealing.pem"}}, ["--secrets"], ["kubeseal"]),
    ],
)
def test_only_what_the_overlays_need_today_is_installed(settings, options, installed, offline, files, tmp_path):
    offline.configure(**settings)
    offline.run("ci", "install", "--into", tmp_path / "bin", *options)
    programs = sorted(tmp_path.glob("bin/*"))
    assert [program.name for program in programs] == installed
    assert all(subprocess.check_output(program).startswith(b"v") for program in programs)


def test_another_version_on_path_is_kept_unless_it_must_be_exact(offline, files, tmp_path):
    offline.configure(apps={"cache": CHART})
    theirs = tmp_path / "on-path/helm"
    theirs.parent.mkdir()
    theirs.write_text("#!/bin/sh\necho v3.19.0+g3d8990f\n")
    theirs.chmod(0o755)
    install = ("ci", "install", "--into", theirs.parent)
    assert offline.run(*install).stdout == "helm is on PATH already.\n"
    assert offline.run(*install, "--exact").stdout == f"Installed helm {downloads.HELM.version}.\n"
    assert offline.run(*install, "--exact").stdout == "helm is on PATH already.\n"


def test_an_install_that_is_cut_off_leaves_no_half_program(offline, files, tmp_path):
    def write_half(path, content):
        path.write_text(content[:5].decode())
        raise KeyboardInterrupt

    offline.configure(apps={"cache": CHART})
    theirs = tmp_path / "helm"
    theirs.write_text("whole")
    with mock.patch.object(Path, "write_bytes", write_half):
        offline.run("ci", "install", "--into", tmp_path, status=130)
    assert theirs.read_text() == "whole"
    offline.run("ci", "install", "--into", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["helm"]


@pytest.mark.parametrize(
    ("ending", "content", "error"),
    [
        ("arm64.tar.gz", b"something else", "does not have its checksum"),
        ("checksums.txt", b"no line for it", "does not have its checksum"),
        ("arm64.tar.gz", None, "cannot download"),
    ],
)
@pytest.mark.parametrize("apps", [{}, {"cache": CHART}])
def test_a_download_that_cannot_be_trusted_is_not_installed(apps, ending, content, error, offline, files, tmp_path):
    offline.configure(apps=apps, secrets="sealed", sealing={"cert": "sealing.pem"})
    files.update({path: content for path in files if path.endswith(ending)})
    assert error in offline.refuses("ci", "install", "--secrets", "--into", tmp_path / "bin")
    assert {path.name for path in tmp_path.glob("bin/*")} <= ({"helm"} if ending == "checksums.txt" else set())


def test_an_unknown_platform_is_told_to_install_by_hand(offline, files, monkeypatch, tmp_path):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    offline.configure(apps={"cache": CHART})
    assert "Darwin on aarch64\nInstall it on PATH." in offline.refuses("ci", "install", "--into", tmp_path)


def test_the_versions_are_those_that_the_tests_use(programs):
    for name in NAMES:
        download = getattr(downloads, name)
        assert any(package.endswith(f"{download.name} {download.version}.*") for package in tools.PACKAGES)
        assert downloads.is_on_path(download, exact=True), os.environ["PATH"]
    assert set(downloads.BY_CIPHER) == {cipher.name for cipher in CIPHERS}
