"""Killed runs, full disks and runs at the same time. Each of these is a real process."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gen import parallel
from gen.errors import InputError
from lab import charts
from tests.fleet.fleets import URL, Fleet, shop
from tests.helm.releases import SECRET, SECRET_CHECKSUM, WEB, Publisher, helm, hook, settings
from tests.secrets.keys import new_sealing_key
from tests.support import Project, config_map, container_of, custom_kind, cut_off_after_one_file, deployment, thing
from tests.vendors.files import add_release, configure_app

MINE = "overlays/prod/adopted/shop/mine.yaml"
KILLER = Path(__file__).with_name("killer.py")
EVERY_STEP = 1000


@pytest.fixture(params=[2, pytest.param(EVERY_STEP, marks=pytest.mark.exhaustive)], ids=["twice", "at-every-step"])
def kills(request):
    return request.param


@pytest.fixture
def edited(offline):
    """A committed project with a person's edit that is not rendered yet, and a dump that has new objects."""
    offline.adopt_dump(config_map("a"), config_map("b"))
    offline.run("commit")
    offline.write(MINE, config_map("mine"))
    (offline.root / offline.source_of("ConfigMap/b")).unlink()
    return offline, ["adopt", "prod", "--from", str(offline.dump(*map(config_map, "abcdef")))]


@pytest.fixture
def shops(tmp_path_factory):
    """Two adopted copies of one app, which differ in more than values."""
    envs = {"dev": shop("shop-dev", tag="1.6", level="debug"), "prod": shop("shop", replicas=5)}
    container_of(envs["dev"]["web"])["workingDir"] = "/srv"
    return Fleet(tmp_path_factory.mktemp("fleet")).start(envs)


@pytest.fixture
def repository(programs, tmp_path_factory):
    with charts.http_repository(tmp_path_factory.mktemp("repository")) as served:
        yield Publisher(served, tmp_path_factory)


@pytest.fixture
def releases(repository, tmp_path_factory):
    """Two environments that name two versions of a chart, which are not fetched yet."""
    fleet = Fleet(tmp_path_factory.mktemp("fleet"))
    repository.publish("1.0.0", web=WEB, old=settings("old"))
    repository.publish("1.1.0", web=WEB, job=hook("migrate", "pre-upgrade"))
    for env, version in (("dev", "1.1.0"), ("prod", "1.0.0")):
        fleet.write(f"overlays/{env}/web.yaml", f"env:\n  TEAM: shop  # who to call\n  SITE: {env}\n")
        apps = {"web": repository.app(version, valuesFiles=["web.yaml"])}
        overlay = {"version": 1, "applier": {"type": "flux"}, "repo": {"url": URL}, "apps": apps}
        fleet.write(f"overlays/{env}/overlay.yaml", overlay)
    fleet.git("init", "--initial-branch=main")
    fleet.commit_all()
    return fleet


def killed_copies(project, directory, kills, *arguments):
    """Return a copy of the project in which the command has run, and those in which it was killed."""
    command = [sys.executable, "-B", KILLER, project.root, directory, kills, *arguments]
    env = os.environ | ({"KUBECONFIG": str(project.kubeconfig)} if project.kubeconfig else {})
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    killed = sorted(directory.glob("killed-*"), key=lambda path: int(path.name.removeprefix("killed-")))
    assert len(killed) >= min(kills, 3)
    return Project(directory / "whole", project.kubeconfig), [Project(path, project.kubeconfig) for path in killed]


def committed(project):
    return project.git("rev-parse", "HEAD^{tree}")


def is_marked(project):
    return any((project.root / ".gitops-gen").glob("unfinished-*"))


def assert_survives_kills(project, directory, kills, *arguments, files_of=Project.files):
    """Check that each file is the old or the new one after a kill, and that a second run ends as a whole one does."""
    whole, killed = killed_copies(project, directory, kills, *arguments)
    before, after = files_of(project), files_of(whole)
    assert before != after
    for copy in killed:
        left = files_of(copy)
        assert [path for path in {*before, *left} if left.get(path) not in (before.get(path), after.get(path))] == []
        if left not in (before, after):
            copy.refuses("commit")
        copy.run(*arguments)
        assert files_of(copy) == after, copy.root.name
        assert not is_marked(copy)


@pytest.mark.slow
@pytest.mark.parametrize("kills", [7, pytest.param(EVERY_STEP, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("command", ["adopt", "render", "commit"])
def test_a_killed_run_loses_nothing_and_the_next_recovers(edited, tmp_path, command, kills):
    project, adopt = edited
    arguments = adopt if command == "adopt" else [command]
    if command == "commit":
        project.run("render")
    whole, killed = killed_copies(project, tmp_path, kills, *arguments)
    whole.run("commit")
    for copy in killed:
        copy.run("commit", status=None)
        assert committed(copy) in (committed(project), committed(whole))
        copy.run(*arguments)
        copy.run("commit")
        assert committed(copy) == committed(whole)
        assert copy.read(MINE) == project.read(MINE)


@pytest.mark.slow
def test_a_killed_init_leaves_no_half_template(tmp_path, tmp_path_factory, kills):
    extras = ["--template=knative-eventing", "--ci=gitlab", "--renovate"]
    empty = Project(tmp_path_factory.mktemp("empty"))
    assert_survives_kills(empty, tmp_path, kills, "init", "prod", "--applier=flux", f"--repo-url={URL}", *extras)


@pytest.mark.slow
def test_a_killed_init_leaves_no_half_environment(shops, tmp_path, kills):
    assert_survives_kills(shops, tmp_path, kills, "init", "qa", "--like=dev")


@pytest.mark.slow
def test_a_killed_factor_is_finished_as_it_began(shops, tmp_path, kills):
    assert_survives_kills(shops, tmp_path, kills, "factor")


@pytest.mark.exhaustive
@pytest.mark.slow
@pytest.mark.parametrize("command", ["factor", "promote dev prod", "init test --like=dev"])
def test_a_factored_fleet_survives_kills(shops, tmp_path, command):
    shops.factor()
    shops.add("qa", shop("shop-qa", prefix="qa-"))
    shops.run("commit")
    assert_survives_kills(shops, tmp_path, EVERY_STEP, *command.split())


@pytest.mark.exhaustive
@pytest.mark.slow
def test_a_killed_refresh_of_a_template_is_finished(shops, tmp_path):
    shops.factor()
    shops.run("commit")
    live = shop("shop", replicas=7)
    live["settings"]["data"]["mode"] = "slow"
    dump = shops.dump(*live.values())
    assert_survives_kills(shops, tmp_path, EVERY_STEP, "adopt", "prod", "--refresh", f"--from={dump}")


@pytest.mark.exhaustive
def test_a_killed_observe_makes_a_charts_secret_once(project, repository, cluster, namespace, public_crd, tmp_path):
    crd = public_crd("sealedsecret", custom_kind("bitnami.com", "SealedSecret", version="v1alpha1"))
    cluster.await_established(cluster.apply(crd, "lab"))
    repository.publish(web=WEB, secret=SECRET)
    key = new_sealing_key(tmp_path)
    key.use_in(project)
    project.configure(apps={"web": repository.app(namespace=namespace)})
    project.run("helm", "pull")
    whole, killed = killed_copies(project, tmp_path, EVERY_STEP, "observe", "prod")
    for copy in killed:
        made = copy.adopted()
        copy.run("observe", "prod")
        assert copy.files().keys() == whole.files().keys()
        assert made in ({}, copy.adopted())
        assert key.unseal(copy.output()["SealedSecret/web"])["data"].keys() == {"password", "url"}
        assert not is_marked(copy)


@pytest.mark.exhaustive
@pytest.mark.slow
def test_a_killed_rename_takes_one_step(shops, tmp_path):
    (shops.root / "overlays/prod/adopted/shop").rename(shops.root / "overlays/prod/adopted/store")
    shops.configure(apps={"store": {"renamedFrom": "shop"}})
    assert_survives_kills(shops, tmp_path, EVERY_STEP, "render", "prod")


def test_a_killed_pull_is_finished(releases, tmp_path, kills):
    assert_survives_kills(releases, tmp_path, kills, "helm", "pull")


@pytest.mark.parametrize(
    "command",
    [
        "helm upgrade prod web",
        pytest.param("promote dev prod", marks=pytest.mark.exhaustive),
        pytest.param("factor", marks=pytest.mark.exhaustive),
    ],
)
def test_a_killed_change_to_a_release_is_finished(releases, tmp_path, kills, command):
    releases.run("helm", "pull")
    releases.run("render")
    releases.commit_all()
    assert_survives_kills(releases, tmp_path, kills, *command.split())


@pytest.mark.exhaustive
@pytest.mark.parametrize("has_plain_files", [False, True])
def test_a_killed_adoption_of_a_release_keeps_its_live_checksum(
    project, cluster, namespace, repository, tmp_path, has_plain_files
):
    adopt = ["adopt", "prod", "-n", namespace]
    project.run(*adopt)  # which chooses the salt
    archive = repository.publish(web=WEB, secret=SECRET, settings=settings(), job=hook("migrate", "pre-upgrade"))
    helm(cluster, "install", "web", archive, "-n", namespace, values={"podAnnotations": SECRET_CHECKSUM})
    cluster.kubectl("scale", "deployment/web", "--replicas=3", "-n", namespace)
    cluster.kubectl("delete", "configmap/settings", "-n", namespace)
    cluster.settle()
    if has_plain_files:
        project.run(*adopt)
    project.run("commit")
    assert_survives_kills(project, tmp_path, EVERY_STEP, *adopt, "--charts", f"--helm-repo={repository.url}")


@pytest.mark.exhaustive
@pytest.mark.slow
def test_a_killed_adoption_onto_release_files_is_finished(offline, tmp_path):
    offline.adopt_dump(deployment(replicas=3))
    offline.run("commit")
    add_release(offline, "shop", "1.0", [deployment(), config_map()])
    configure_app(offline, "shop", releaseFiles="shop", values={"version": "1.0"})
    dump = offline.dump(deployment(replicas=3), config_map(mode="slow"))
    assert_survives_kills(offline, tmp_path, EVERY_STEP, "adopt", "prod", f"--from={dump}", "--complete")


@pytest.mark.exhaustive
@pytest.mark.parametrize("mode", ["sealed", "external"])
def test_a_killed_adoption_of_a_secret_keeps_its_record(offline, programs, tmp_path, mode):
    def without_random_text(project):
        files, random_text = project.files().items(), rb'[\w+/=]{64,}|"[0-9a-f]{10,12}"'  # ciphertext, and hashes
        return {path: re.sub(random_text, b"", text) if b"Sealed" in text else text for path, text in files}

    offline.adopt_dump(config_map())
    offline.run("commit")
    if mode == "sealed":
        new_sealing_key(tmp_path).use_in(offline)
    else:
        offline.configure(secrets="external", secretStore={"name": "vault"})
    dump = offline.dump(thing("v1", "Secret", "db", data={"key": "c2VjcmV0"}))
    assert_survives_kills(
        offline, tmp_path, EVERY_STEP, "adopt", "prod", f"--from={dump}", files_of=without_random_text
    )


@pytest.mark.slow
def test_any_command_finishes_a_killed_one_unless_its_files_have_been_touched(shops, tmp_path, caplog):
    whole, (undone, edited, untouched) = killed_copies(shops, tmp_path, 3, "factor")

    untouched.run("render")
    assert untouched.files() == whole.files()
    assert caplog.messages == ["Saved the rest of `gitops-gen factor`, which was cut off."]
    untouched.run("commit")

    undone.git("stash", "--include-untracked")
    undone.run("render")
    assert undone.files() == shops.files()

    path = "overlays/prod/adopted/shop/service_web.yaml"
    edited.write(path, f"# Mine\n{edited.read(path)}")
    before = edited.files("overlays")
    edited.run("render", status=None)
    assert edited.files("overlays") == before
    assert "Finish it with `gitops-gen factor`" in edited.refuses("commit")


def test_a_command_that_cannot_finish_a_cut_off_one_says_so(offline, caplog):
    dump = offline.dump(config_map("a"), config_map("b"))
    with cut_off_after_one_file():
        offline.run("adopt", "prod", "--from", dump, status=None)
    offline.run("render")
    (warning,) = caplog.messages
    assert f"Finish it with `gitops-gen adopt prod --from={dump}`" in warning

    offline.run("adopt", "prod", "--from", dump)
    assert caplog.messages == [warning]


def test_a_full_disk_changes_nothing(edited, tmp_path):
    unshare = ["unshare", "--mount", "--map-root-user", "sh", "-ec"]
    can_mount = (
        shutil.which("unshare")
        and not subprocess.run([*unshare, f"mount -t tmpfs tmpfs {tmp_path}"], capture_output=True).returncode
    )
    project, adopt = edited
    before, after = project.files(), Project(tmp_path / "after")
    if can_mount:
        (tmp_path / "disk").mkdir()
        script = """mount -t tmpfs -o size=4m tmpfs disk; cp -a "$0/." disk; head -c 9000 /dev/zero > disk/room
            cat /dev/zero > disk/filler || rm disk/room; gitops-gen -C disk "$@" || echo "status $?"
            rm disk/filler; cp -a disk after"""
        done = subprocess.run([*unshare, script, project.root, *adopt], cwd=tmp_path, capture_output=True, text=True)
        assert "No space left on device\nMend that" in done.stderr
    else:  # where no file system can be mounted, a limit on the size of files makes writes fail too
        after, script = project, 'ulimit -f 0; gitops-gen "$@" || echo "status $?"'
        done = subprocess.run(["sh", "-c", script, "sh", *adopt], cwd=project.root, capture_output=True, text=True)
    assert done.stdout == "status 2\n"
    assert after.files() == before
    after.run(*adopt)
    assert "Add 5, remove 1 object" in after.run("commit").stdout


def test_runs_at_the_same_time_do_not_interleave(offline, tmp_path):
    dumps = [
        shutil.copy(offline.dump(*(config_map(f"{run}-{number}") for number in range(100))), tmp_path / run)
        for run in "abc"
    ]
    runs = [subprocess.Popen(["gitops-gen", "adopt", "prod", "--from", dump], cwd=offline.root) for dump in dumps]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert "300 objects" in offline.run("render", "--check").stdout
    assert len(offline.read("overlays/prod/state/adopted/namespace-shop.jsonl").splitlines()) == 301


def test_work_that_is_spread_over_cores_keeps_its_order_and_its_errors(monkeypatch):
    def work(number):
        if number == 7:
            raise InputError("seven", "Leave it out.")
        return number, os.getpid()

    monkeypatch.setattr(parallel, "LEAST_PER_CORE", 2)
    monkeypatch.setattr(parallel, "_may_fork", sys.platform == "linux")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    numbers, workers = zip(*parallel.parallel_map(work, range(7)), strict=True)
    assert (numbers, len(set(workers))) == (tuple(range(7)), 2 if sys.platform == "linux" else 1)
    with pytest.raises(InputError, match="seven"):
        parallel.parallel_map(work, range(9))
