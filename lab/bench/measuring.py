"""The time and memory that a command takes, with all the processes that it starts. Linux only."""

import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

KUSTOMIZE = "ls -d manifests/prod/apps/* | xargs -P 2 -n 1 kustomize build"


class Command(NamedTuple):
    line: str
    directory: Path
    env: Mapping[str, str]
    status: int = 0

    def seconds(self) -> float:
        start = time.perf_counter()
        self.run()
        return time.perf_counter() - start

    def mebibytes(self) -> float:
        """The peak of the processes' proportional set sizes, so that shared pages count once.

        Sampling takes time from a command that uses every core, so this run is not timed.
        """
        process, peak = self._start(), 0
        while process.returncode is None:
            peak = max(peak, sum(_kibibytes(process.pid)))
            with suppress(subprocess.TimeoutExpired):
                self._finish(process, timeout=0.05)
        return peak / 1024

    def run(self) -> None:
        self._finish(self._start())

    def _start(self) -> subprocess.Popen[bytes]:
        env = {name: value for name, value in self.env.items() if name != "GOGC"}  # which users do not set
        return subprocess.Popen(
            self.line, shell=True, cwd=self.directory, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )

    def _finish(self, process: subprocess.Popen[bytes], timeout: float | None = None) -> None:
        _, complaints = process.communicate(timeout=timeout)
        if process.returncode != self.status:
            raise RuntimeError(f"`{self.line}` ended with {process.returncode}: {complaints.decode()}")


def _kibibytes(pid: int) -> Iterator[int]:
    with suppress(OSError):  # it has just ended
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        yield from (int(line.split()[1]) for line in lines if line.startswith("Pss:"))
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from _kibibytes(int(child))
