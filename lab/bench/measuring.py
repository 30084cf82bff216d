"""The time and memory that a command takes, with all the processes that it starts. Linux only."""

import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measure(command: str, directory: Path, env: Mapping[str, str], statuses: tuple[int, ...] = (0,)) -> Cost:
    """Memory is the peak of the processes' proportional set sizes, so that shared pages count once."""
    sizes, ended = [0], Event()
    start = time.perf_counter()
    process = subprocess.Popen(
        command, shell=True, cwd=directory, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )

    def sample() -> None:
        while not ended.wait(0.1):
            sizes.append(sum(_kibibytes(process.pid)))

    Thread(target=sample).start()
    complaints = process.communicate()[1]
    seconds = time.perf_counter() - start
    ended.set()
    if process.returncode not in statuses:
        raise RuntimeError(f"`{command}` ended with {process.returncode}: {complaints.decode()}")
    return Cost(seconds, max(sizes) / 1024)


def _kibibytes(pid: int) -> Iterator[int]:
    with suppress(OSError):  # it has just ended
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        yield from (int(line.split()[1]) for line in lines if line.startswith("Pss:"))
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from _kibibytes(int(child))
