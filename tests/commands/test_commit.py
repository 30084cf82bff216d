import shlex
import shutil

import pytest

from tests.support import Project, config_map, cut_off_after_one_file, deployment


@pytest.fixture
def adopted(offline):
    offline.adopt_dump(config_map(), deployment())
    return offline


@pytest.fixture
def remote(adopted, tmp_path):
    bare = Project(tmp_path)
    bare.git("init", "--bare", "--initial-branch=main")
    adopted.git("remote", "add", "origin", str(tmp_path))
    return bare


def test_commit_takes_only_the_projects_files_and_sums_them_up(adopted):
    adopted.write("staged.txt", "somebody's work")
    adopted.write("overlays/prod/dump.yaml", "a: secret")
    adopted.git("add", "staged.txt")
    assert "dump.yaml is not one of the project's files" in adopted.run("commit").stderr
    assert adopted.git("status", "--short").splitlines() == ["A  staged.txt", "?? overlays/prod/dump.yaml"]
    message = adopted.git("log", "--format=%B")
    assert message.startswith("Add 2 objects in prod/shop\n")
    assert "added deployment_web" in message


def test_commit_makes_no_empty_commit_and_takes_deletions(adopted):
    adopted.run("commit")
    assert "Nothing to commit" in adopted.run("commit").stdout
    adopted.remove("Deployment/web")
    assert "Remove 1 object" in adopted.run("commit").stdout
    assert adopted.git("status", "--short") == ""
    assert adopted.git("rev-list", "--count", "HEAD") == "2\n"


def test_commit_refuses_stale_or_ignored_output(adopted):
    adopted.write(".gitignore", "configmap*\n")
    assert "git ignores" in adopted.refuses("commit")
    adopted.write(adopted.source_of("ConfigMap/settings"), config_map(mode="slow"))
    assert "is stale" in adopted.refuses("commit")


def test_commit_refuses_a_link_that_a_clone_could_not_follow(adopted, tmp_path):
    source = adopted.root / adopted.source_of("ConfigMap/settings")
    source.symlink_to(source.rename(tmp_path / "settings.yaml"))
    assert "links outside the project" in adopted.refuses("commit")


@pytest.mark.parametrize("scope", [(), ("-n", "shop"), ("-A", "-l", "a notin (b, c)")])
def test_commit_refuses_what_a_killed_run_left_until_it_is_run_again(adopted, tmp_path, scope):
    dump = shutil.copy(adopted.dump(config_map("a"), config_map("b")), tmp_path)
    with cut_off_after_one_file():
        adopted.run("adopt", "prod", "--from", dump, *scope, status=130)
    adopted.run("render")
    adopted.adopt_dump(deployment())
    message = adopted.refuses("commit")
    assert "was cut off" in message
    adopted.run(*shlex.split(message.split("`")[1])[1:])
    assert "Add 4 objects" in adopted.run("commit").stdout


def test_commit_pushes_a_branch(adopted, remote):
    adopted.run("commit", "--branch", "adopt/shop", "--push")
    assert remote.git("rev-parse", "adopt/shop") == adopted.git("rev-parse", "HEAD")
    assert "not a legal branch name" in adopted.refuses("commit", "--branch=--force")


def test_a_rejected_push_is_not_forced_and_loses_nothing(adopted, remote):
    adopted.run("commit", "--push")
    theirs = remote.git("rev-parse", "main")
    adopted.git("commit", "--amend", "--message=rewritten")
    adopted.remove("Deployment/web")
    assert "The commit is safe" in adopted.refuses("commit", "--push")
    assert remote.git("rev-parse", "main") == theirs
    assert adopted.git("status", "--short") == ""
