"""Follows a page of the manual in a real shell, as a reader would.

A code block is read by its language and its first line:

    sh                            one command a line, each of which must succeed
    console                       commands after `$ `, each followed by what it prints; `...` stands for any lines
    yaml, with `# PATH`           the content of that file
    yaml, with `# Add to PATH`    keys to merge into that file
"""

import re
import shlex
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from lab.installed_flux import install_crds

REPOSITORY_URL = "https://git.example.com/platform.git"
WAIT_FOR_SYNC = "# Wait for the sync."
OMISSION = "...\n"
_END_OF_OUTPUT = "--- exit status "
_VARIABLE_TEXT = {
    r"Committed [0-9a-f]+:": "Committed COMMIT:",
    r'restartedAt: "[^"]+"': "restartedAt: TIME",
    r"http://127\.0\.0\.1:\d+": "https://charts.example.com",
    # How many Pods and EndpointSlices there are depends on how far the controllers have come.
    r"Left out \d+": "Left out N",
    r" +\d+  owned by another object": " N owned by another object",
}


@dataclass(frozen=True)
class Command:
    text: str
    output: str | None = None  # None where the page does not show it


@dataclass(frozen=True)
class File:
    path: str
    text: str
    is_addition: bool


def steps_in(markdown: str) -> Iterator[Command | File]:
    """Give what the code blocks tell the reader to do, in order."""
    for block in MarkdownIt().parse(markdown):
        if block.info == "sh":
            yield from (Command(line) for line in block.content.splitlines())
        elif block.info == "console":
            for entry in re.split(r"^\$ ", block.content, flags=re.MULTILINE)[1:]:
                command, _, output = entry.partition("\n")
                yield Command(command, output)
        elif block.info == "yaml" and (heading := re.match(r"# (Add to )?(\S+)\n", block.content)):
            yield File(heading[2], block.content[heading.end() :], is_addition=bool(heading[1]))


def opening_of(page: Path) -> str:
    """Give what a page says before its first section, which must tell the reader to do something."""
    opening = page.read_text().partition("\n## ")[0]
    assert any(steps_in(opening))
    return opening


class Shell:
    """One bash process, so that `cd` and `$?` carry over from one command to the next."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def run(self, command: str) -> tuple[int, str]:
        """Give the exit status, and standard output and standard error as a terminal would mix them."""
        report = f'status=$?; echo "{_END_OF_OUTPUT}$status"; (exit $status)'
        print(f"eval {shlex.quote(command)} </dev/null; {report}", file=self._process.stdin, flush=True)
        output = ""
        for line in self._process.stdout:
            text, is_end, status = line.partition(_END_OF_OUTPUT)
            output += text
            if is_end:
                return int(status), output
        raise AssertionError(f"the shell ended during `{command}`:\n{output}")

    def check(self, *commands: str) -> None:
        for command in commands:
            status, output = self.run(command)
            assert status == 0, f"$ {command}\n{output}"

    def follow(self, markdown: str, stand_ins: Mapping[str, Callable[[], object]]) -> None:
        """Take each step. A command that is in `stand_ins` is not run: its function is called instead."""
        for step in steps_in(markdown):
            if isinstance(step, File):
                self._write(step)
            elif step.text in stand_ins:
                stand_ins[step.text]()
            elif step.output is None:
                self.check(step.text)
            else:
                self._compare(step)

    def _compare(self, command: Command) -> None:
        _, printed = self.run(command.text)
        shown = _steady(command.output).splitlines(keepends=True)
        pattern = "".join(r"(?:.*\n)*" if line == OMISSION else re.escape(line) for line in shown)
        assert re.fullmatch(pattern, _steady(printed)), f"`{command.text}` printed:\n{printed}\nNot:\n{command.output}"

    def _write(self, file: File) -> None:
        path = Path(self.run("pwd")[1].strip(), file.path)
        if file.is_addition:
            yaml = YAML()
            yaml.dump(_merged(yaml.load(path), yaml.load(file.text)), path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(file.text)


@contextmanager
def shell_in_clone(home: Path, env: Mapping[str, str]) -> Iterator[Shell]:
    """Start a shell at `home`, where `platform/` is a clone whose pushes go to the bare repository `remote.git`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    variables = {**env, "HOME": str(home), "GIT_ALLOW_PROTOCOL": "file"}
    with subprocess.Popen(["bash"], cwd=home, env=variables, text=True, **pipes) as process:
        shell = Shell(process)
        shell.check(
            "git init --bare --initial-branch=main remote.git",
            "git init --initial-branch=main platform",
            f"git -C platform remote add origin {REPOSITORY_URL}",
            "git -C platform remote set-url --push origin ~/remote.git",
            "git -C platform commit --allow-empty --message Start",
            "git -C platform push --set-upstream origin main",
        )
        yield shell


def sync_from_remote(shell: Shell, flux, home: Path) -> None:
    """Replay Flux's steps on what has been pushed to `main`, which is all that an applier sees."""
    shell.check("rm -rf ~/applied", "git clone ~/remote.git ~/applied")
    shell.check("kubectl apply -k ~/applied/manifests/prod/sync")  # the replay covers the apps only
    assert not flux.sync(home / "applied")


def install_flux_crds(plane) -> None:
    install_crds(plane)
    plane.kubectl("create", "namespace", "flux-system")


def _steady(output: str) -> str:
    for pattern, placeholder in _VARIABLE_TEXT.items():
        output = re.sub(pattern, placeholder, output)
    return output


def _merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {**old, **{key: _merged(old.get(key), value) for key, value in new.items()}}
