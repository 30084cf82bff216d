"""A terminal is shown how far each long phase has come, and nothing else is."""

import re
import subprocess
import sys

from tests.support import config_map
from tests.terminal import run_on_a_terminal

# The command, with every step of a phase shown however short it is.
EAGER = [sys.executable, "-c", "from gen.cli import main, terminal; terminal.PROGRESS_SECONDS = 0; main()"]


def shown_on_a_terminal(project, *arguments):
    return run_on_a_terminal([*EAGER, *arguments], ["stdout", "stderr"], cwd=project.root).decode()


def test_each_phase_shows_how_far_it_is_and_the_result_erases_that(offline):
    dump = offline.dump(*map(config_map, "abcd"))

    shown = shown_on_a_terminal(offline, "adopt", "prod", f"--from={dump}")

    for phase in ("Cleaning", "Checking", "Predicting the sync"):  # of four objects
        assert re.findall(rf"\[2K{phase}: (\d+)%\r", shown) == ["0", "25", "50", "75"]
    for phase in ("Formatting manifests", "Saving"):
        assert len(re.findall(rf"\[2K{phase}: \d+%\r", shown)) > 4
    assert "Working...\r\x1b[2KAdopted" in shown


def test_a_diff_shows_how_far_it_is(offline):
    offline.adopt_dump(*map(config_map, "abcd"))

    shown = shown_on_a_terminal(offline, "diff")

    for phase in ("Reading manifests", "Comparing", "Looking for outages"):
        assert len(set(re.findall(rf"\[2K{phase}: (\d+)%\r", shown))) >= 4


def test_the_loops_inside_a_batch_are_not_shown(offline):
    offline.adopt_dump(*(config_map(f"settings-{number}") for number in range(20)))

    shown = shown_on_a_terminal(offline, "render")

    assert "Rendering: 50%\r" in shown
    assert not re.search(r"Rendering: \d+%\. ", shown)


def test_a_log_gets_no_progress(offline):
    offline.adopt_dump(*map(config_map, "abcd"))
    printed = subprocess.run([*EAGER, "render"], cwd=offline.root, capture_output=True, text=True, check=True)
    assert "%" not in printed.stdout + printed.stderr
