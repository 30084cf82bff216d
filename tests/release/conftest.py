import shutil
from pathlib import Path

import pytest

from tests.support import Project

# Written by release 0.1.0, through `lab/release_fixture.py`. Never edit it.
RELEASE = Path(__file__).with_name("0.1.0")
DUMPS = {path.stem: path for path in (RELEASE / "clusters").iterdir()}
# The corrected results in docs/upgrading.md that concern this project: each file, and the text that leaves it.
CORRECTIONS = {
    "manifests/operators/sync/application_argoproj.io_argocd_gitops-gen-operators.yaml": (
        "    - RespectIgnoreDifferences=true\n"
    ),
}


@pytest.fixture
def released(tmp_path):
    """A committed copy of the project that the release wrote, with its output corrected by hand."""
    project = Project(shutil.copytree(RELEASE / "project", tmp_path / "project"))
    for path, wrong in CORRECTIONS.items():
        assert wrong in project.read(path)
        project.write(path, project.read(path).replace(wrong, ""))
    for command in ("init --initial-branch=main", "add .", "commit --message=released"):
        project.git(*command.split())
    return project
