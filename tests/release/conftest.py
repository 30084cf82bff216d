import shutil
from pathlib import Path

import pytest

from tests.support import Project

# Written by release 0.1.0, through `lab/release_fixture.py`. Never edit it.
RELEASE = Path(__file__).with_name("0.1.0")
DUMPS = {path.stem: path for path in (RELEASE / "clusters").iterdir()}


@pytest.fixture
def released(tmp_path):
    """A committed copy of the project that the release wrote."""
    project = Project(shutil.copytree(RELEASE / "project", tmp_path / "project"))
    for command in ("init --initial-branch=main", "add .", "commit --message=released"):
        project.git(*command.split())
    return project
