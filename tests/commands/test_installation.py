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
        assert "urllib3" not in imports


def test_a_render_after_an_edit_imports_only_what_it_needs(offline):
    offline.adopt_dump(config_map())
    offline.run("render")
    offline.write(offline.source_of("ConfigMap/settings"), config_map(mode="slow"))

    result = run(sys.executable, "-X", "importtime", "-m", "gen", "render", cwd=offline.root)

    assert "1 file changed" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "gen.render.pipeline" in imported
    slow = {"jinja2", "semver", "pathspec", "multiprocessing", "gen.credentials", "gen.review", "gen.repo.building"}
    assert imported & slow == set()


def test_the_python_api_gives_a_function_although_its_file_was_imported_first():
    code = "import gen.workflows.render; from gen.workflows import *; print(render.__name__, olm_resolve.__name__)"
    assert run(sys.executable, "-c", code).stdout == "render olm_resolve\n"
