"""`secrets: sealed`, with the real kubeseal, the real CRD and a real API server. The controller is not run."""

import json
import subprocess

import pytest

from tests.secrets.cases import V, b64, secret
from tests.support import codes, deployment, thing

MANAGED = "sealedsecrets.bitnami.com/managed"
PATCH = "sealedsecrets.bitnami.com/patch"


@pytest.fixture
def live(cluster, namespace, controllers_kinds):
    metadata = {"labels": {"tier": "db"}, "annotations": {"example.com/owner": "team {{ a }}"}}
    obj = secret("db", namespace, metadata, "kubernetes.io/basic-auth", username="shop", password=V, empty="")
    obj["data"]["binary"] = "//4AgA=="
    return cluster.create(obj)


@pytest.fixture
def sealed(project, namespace, live, sealing_key):
    """A project that has adopted and synced the Secret."""
    sealing_key.use_in(project)
    project.run("adopt", "prod", "-n", namespace)
    project.sync()
    return project


@pytest.fixture
def rotate(cluster, namespace):
    def patch(**values):
        cluster.kubectl("patch", "secret/db", "-n", namespace, "-p", json.dumps({"stringData": values}))

    return patch


def run_in_shell(cluster, command):
    subprocess.run(["sh", "-c", command], env=cluster.env, check=True, capture_output=True)


def test_a_secret_is_sealed_to_its_live_value_and_syncs_and_outlives_pruning(
    cluster, namespace, synced, live, sealing_key
):
    cluster.create(deployment(namespace=namespace, container={"envFrom": [{"secretRef": {"name": "db"}}]}))
    sealing_key.use_in(synced)
    synced.configure(applier={"prune": True})
    report = synced.run("adopt", "prod", "-n", namespace, "--ask-server").stdout
    command = f"kubectl annotate secret/db -n {namespace} {MANAGED}=true --overwrite"
    assert command in report
    assert "a rebuilt cluster needs" not in report
    synced.sync()
    assert "overlays/prod/sealing.pem" in synced.git("ls-files")
    assert synced.uses_flux or not synced.applier.out_of_sync()

    stored = cluster.get(synced.output()["SealedSecret/db"])
    made = sealing_key.unseal(stored)
    assert ({key: value or "" for key, value in made["data"].items()}, made["type"]) == (live["data"], live["type"])
    assert made["metadata"]["labels"] == live["metadata"]["labels"]
    assert made["metadata"]["annotations"].items() >= {**live["metadata"]["annotations"], MANAGED: "true"}.items()
    assert "ownerReferences" not in made["metadata"]
    assert cluster.get(live) == live

    [note] = synced.plan(status=0)["notes"]
    assert (note["code"], note["command"]) == ("needs-annotation", command)
    run_in_shell(cluster, command)
    assert synced.plan(status=0)["notes"] == []

    synced.remove("SealedSecret/db")
    assert codes(synced.plan()["changes"]["SealedSecret/db"]) == set()
    synced.sync()
    remains = cluster.get(
        stored
    )  # until the garbage collector has learnt of this kind, if it is pruned in the foreground
    assert remains is None or remains["metadata"]["deletionTimestamp"]
    assert cluster.get(live)["data"] == live["data"]


def test_an_unchanged_secret_keeps_its_ciphertext_although_it_was_annotated(cluster, namespace, sealed):
    before = sealed.files("overlays/prod/adopted")
    cluster.kubectl("annotate", "secret/db", "-n", namespace, f"{MANAGED}=true")
    for flags in (["-n", namespace], ["--refresh"]):
        assert "Adopted 0 objects" in sealed.run("adopt", "prod", *flags).stdout
    assert sealed.files("overlays/prod/adopted") == before
    assert "SealedSecret" in sealed.run("explain", "prod", "secret/db").stdout


def test_a_rotated_secret_is_a_risk_until_it_is_sealed_anew(cluster, sealed, live, rotate, sealing_key):
    path = sealed.source_of("SealedSecret/db")
    sealed.write(path, "# The database\n" + sealed.read(path))
    for values in ({"password": "second"}, {"token": "third"}):
        rotate(**values)
        assert "data-loss" in codes(sealed.plan(status=1)["changes"]["SealedSecret/db"])
        assert "/db: data" in sealed.run("adopt", "prod", "--refresh").stdout
        assert codes(sealed.plan()["changes"]["SealedSecret/db"]) == set()
        made = sealing_key.unseal(sealed.output()["SealedSecret/db"])
        assert {key: value or "" for key, value in made["data"].items()} == cluster.get(live)["data"]
    assert sealed.read(path).startswith("# The database\n")


def test_a_rotation_on_both_sides_is_a_conflict_until_the_controller_has_unsealed_gits(
    cluster, namespace, sealed, rotate, sealing_key
):
    command = ["kubeseal", "--raw", "--name=db", f"--namespace={namespace}", "--cert=overlays/prod/sealing.pem"]
    ciphertext = subprocess.check_output(command, input="in-git", text=True, cwd=sealed.root)
    sealed.edit("SealedSecret/db", lambda obj: obj["spec"]["encryptedData"].update(password=ciphertext))
    edited = sealed.files("overlays/prod/adopted")
    sealed.run("adopt", "prod", "--refresh")
    assert codes(sealed.plan()["changes"]["SealedSecret/db"]) == set()
    rotate(password="live")
    assert codes(sealed.plan()["changes"]["SealedSecret/db"]) == {"data-loss"}
    sealed.sync()
    assert "data: changed both in the cluster and in git" in sealed.run("adopt", "prod", "--refresh", status=1).stdout
    assert sealed.files("overlays/prod/adopted") == edited

    stored = cluster.get(sealed.output()["SealedSecret/db"])
    status = {
        "observedGeneration": stored["metadata"]["generation"],
        "conditions": [{"type": "Synced", "status": "True"}],
    }
    path = cluster.path_of(stored)
    cluster.request("PUT", f"{path}/status" if cluster.answers(f"{path}/status") else path, stored | {"status": status})
    sealed.run("adopt", "prod", "--refresh")
    assert sealing_key.unseal(sealed.output()["SealedSecret/db"])["data"]["password"] == b64("live")


def test_a_secret_that_the_controller_made_is_still_refreshed_in_any_mode(cluster, sealed, live, rotate, sealing_key):
    made = sealing_key.unseal(sealed.output()["SealedSecret/db"])
    cluster.request("DELETE", cluster.path_of(live))
    cluster.create(made, "controller")  # as in a rebuilt cluster
    sealed.configure(secrets="omit")
    before = sealed.files("overlays/prod/adopted")
    sealed.run("adopt", "prod", "--refresh")
    assert sealed.files("overlays/prod/adopted") == before
    rotate(password="second")
    sealed.run("adopt", "prod", "--refresh")
    data = sealing_key.unseal(sealed.output()["SealedSecret/db"])["data"]
    assert (data["password"], data["username"]) == (b64("second"), b64("shop"))


def test_a_live_label_comes_back_without_new_ciphertext_and_an_edit_in_git_stays(cluster, namespace, sealed, rotate):
    def template():
        return sealed.adopted()["SealedSecret/db"]["spec"]["template"]

    ciphertext = sealed.adopted()["SealedSecret/db"]["spec"]["encryptedData"]
    sealed.edit("SealedSecret/db", lambda obj: obj["spec"]["template"]["metadata"]["labels"].update(mine="a"))
    cluster.kubectl("label", "secret/db", "-n", namespace, "backup=daily")
    assert "will erase backup" in sealed.run("plan", "prod", status=1).stdout
    sealed.run("adopt", "prod", "--refresh")
    assert sealed.adopted()["SealedSecret/db"]["spec"]["encryptedData"] == ciphertext
    rotate(password="second")
    for _ in range(2):
        sealed.run("adopt", "prod", "--refresh")
        assert template()["metadata"]["labels"] == {"tier": "db", "mine": "a", "backup": "daily"}
    assert template()["metadata"]["annotations"][MANAGED] == "true"


def test_the_controller_is_told_to_merge_where_another_writes_keys(cluster, namespace, project, live, sealing_key):
    cluster.apply(secret("db", namespace, type=live["type"], session="made-up"), "session-controller")
    sealing_key.use_in(project)
    assert f"{MANAGED}=true {PATCH}=true" in project.run("adopt", "prod", "-n", namespace).stdout
    assert "session" not in project.adopted()["SealedSecret/db"]["spec"]["encryptedData"]
    project.sync()
    project.plan(status=0)
    cluster.kubectl("annotate", "secret/db", "-n", namespace, f"{MANAGED}=true")
    assert "will erase session" in project.run("plan", "prod", status=1).stdout


def test_a_deleted_sealed_secret_stays_out_until_it_is_restored(namespace, sealed):
    sealed.remove("SealedSecret/db")
    sealed.run("adopt", "prod", "-n", namespace)
    assert "SealedSecret/db" not in sealed.adopted()
    assert "(deleted)" in sealed.run("explain", "prod", "secret/db").stdout
    sealed.run("adopt", "prod", "-n", namespace, "--restore=secret/db")
    assert "SealedSecret/db" in sealed.adopted()


def test_diff_flags_a_key_that_leaves_and_shows_no_ciphertext(offline, sealing_key):
    sealing_key.use_in(offline)
    offline.adopt_dump(secret(a="1", b="2"))
    offline.run("commit")
    offline.edit("SealedSecret/db", lambda obj: obj["spec"]["encryptedData"].pop("b"))
    report = offline.run("diff", "--fail-on=data-loss", status=1).stdout
    assert "the controller erases b from the Secret" in report
    assert "spec.encryptedData.b: (hidden)" in report


@pytest.mark.parametrize("value", [V, b64(V)], ids=["plain", "base64"])
def test_a_value_typed_in_place_of_ciphertext_is_not_committed(offline, sealing_key, value):
    sealing_key.use_in(offline)
    offline.adopt_dump(secret(a="1"))
    offline.run("commit")
    offline.edit("SealedSecret/db", lambda obj: obj["spec"]["encryptedData"].update(a=value))
    assert value not in offline.run("diff", "--fail-on=credential", status=1).stdout
    assert "spec.encryptedData.a has a value that is not sealed" in offline.refuses("commit")


def test_a_certificate_as_windows_saves_it_works(offline, sealing_key):
    sealing_key.use_in(offline)
    offline.write("overlays/prod/sealing.pem", "\ufeff" + sealing_key.certificate.replace("\n", "\r\n"))
    offline.adopt_dump(secret(a=V))
    assert sealing_key.unseal(offline.output()["SealedSecret/db"])["data"] == {"a": b64(V)}


def test_a_sealed_secret_whose_record_was_never_saved_is_pointed_out(offline, sealing_key):
    sealing_key.use_in(offline)
    offline.adopt_dump(secret(a=V))
    (offline.root / "overlays/prod/state/adopted/namespace-shop.jsonl").unlink()
    assert "has no record, so `--refresh` will not follow" in offline.adopt_dump(secret(a=V)).stderr


def test_the_hash_of_equal_values_differs_between_secrets(offline, sealing_key):
    sealing_key.use_in(offline)
    offline.adopt_dump(secret("a", password=V), secret("b", password=V))
    lines = offline.read("overlays/prod/state/adopted/namespace-shop.jsonl").splitlines()[1:]
    assert len({json.loads(line)["secret"]["values"] for line in lines}) == 2


def test_a_secret_without_values_of_peoples_stays_a_secret(offline, sealing_key):
    sealing_key.use_in(offline)
    offline.adopt_dump(secret("empty"), secret("robot", type="kubernetes.io/service-account-token", token=V))
    assert {key: obj.get("data") or None for key, obj in offline.adopted().items()} == {
        "Secret/empty": None,
        "Secret/robot": None,
    }


def test_what_is_missing_or_wrong_is_named_and_nothing_is_written(offline, sealing_key, tmp_path):
    def error(**env):
        return offline.refuses("adopt", "prod", "--from", offline.dump(secret(password=V)), env=env)

    offline.configure(secrets="sealed")
    assert "such as `sealing: {cert: sealing.pem}`" in error()
    offline.configure(sealing={"cert": "sealing.pem"})
    assert "kubeseal --fetch-cert" in error()
    offline.write("overlays/prod/sealing.pem", "no certificate\n")
    assert "overlays/prod/sealing.pem is wrong" in error()
    sealing_key.use_in(offline)
    assert "Install kubeseal" in error(PATH=str(tmp_path))


def test_a_private_key_beside_the_certificate_is_not_committed(offline, sealing_key):
    sealing_key.use_in(offline)
    offline.write("overlays/prod/sealing.pem", sealing_key.certificate + sealing_key.private_key.read_text())
    offline.adopt_dump(thing("v1", "Service", "web"))
    assert "a private key" in offline.refuses("commit")
