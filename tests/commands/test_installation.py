import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY, Project, config_map


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_works_outside_the_checkout(source, tmp_path, offline, user_environment):
    copy = Project(tmp_path / "copy")
    shutil.copytree(REPOSITORY, copy.root, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, copy.root, env=user_environment)
        [requirement] = tmp_path.glob("*.whl")
    else:
        for command in ("init", "add .", "commit --message=copy"):
            copy.git(*command.split())
        requirement = f"git+{copy.root.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = (sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python")
    run(*pip, "install", "--no-compile", "-c", REPOSITORY / "constraints.txt", requirement, env=user_environment)
    shutil.rmtree(copy.root)

    command = tmp_path / "venv/bin/gitops-gen"
    run(command, "adopt", "prod", "--from", offline.dump(config_map()), cwd=offline.root)
    assert set(offline.output()) == {"ConfigMap/settings"}
    no_cluster = subprocess.run([command, "adopt", "prod"], cwd=offline.root, capture_output=True, text=True)
    assert "there is no kubeconfig" in no_cluster.stderr


def test_only_a_read_of_the_cluster_imports_its_client(offline):
    for arguments in (["--help"], ["adopt", "--help"], ["render"]):
        imports = run(sys.executable, "-X", "importtime", "-m", "gen", *arguments, cwd=offline.root).stderr
        assert " click\n" in imports
        assert "kubernetes" not in imports
