"""`secrets: sops`, with the real program."""

import json
import os
import shutil
import subprocess

import pytest

from tests.secrets.cases import V, b64, secret
from tests.secrets.keys import new_age_key
from tests.support import config_map, thing


def refresh(project, age_key, live, **env):
    """Refresh from a dump in which the Secret has the labels of the last sync."""
    live["metadata"]["labels"] = project.output()["Secret/db"]["metadata"]["labels"] | live["metadata"].get(
        "labels", {}
    )
    project.run("adopt", "prod", "--refresh", "--from", project.dump(live), env=age_key.env | env)
    return age_key.decrypt(project.root / project.source_of("Secret/db"))


RULES = [
    {},
    {"encrypted_regex": "^(data|stringData)$"},
    {"unencrypted_regex": "^(apiVersion|metadata|kind|type)$"},
    {"unencrypted_regex": "^(apiVersion|metadata|kind)$"},
]


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_the_users_rule_works_and_unchanged_keys_keep_their_ciphertext(offline, age_key, rule):
    age_key.use_in(offline, **rule)
    live = secret(same="one", changed="two", removed="three")
    offline.adopt_dump(live)
    before = offline.adopted()["Secret/db"]
    assert before["sops"].items() >= rule.items()
    assert before["metadata"] == live["metadata"]
    for env in ({}, age_key.env):
        offline.run("plan", "prod", "--from", offline.dump(live), "--complete", env=env)
    offline.run("commit")

    changed = secret(metadata={"labels": {"tier": "db"}}, same="one", changed=V, added="four")
    plain = refresh(offline, age_key, changed)
    assert (plain["data"], plain["metadata"]["labels"]) == (changed["data"], {"tier": "db"})
    after = offline.adopted()["Secret/db"]["data"]
    assert [key for key, value in after.items() if before["data"].get(key) == value] == ["same"]
    assert b64(V) not in str(offline.files())


def test_a_rule_that_would_not_do_gives_way_to_ours_or_is_refused(offline, age_key):
    dump = offline.dump(secret(name_of=V, type_of=V))
    faults = {
        "encrypts metadata": {"encrypted_suffix": "data"},
        "leaves data.name_of plain": {"unencrypted_regex": "ion|kind|meta|name"},
    }
    for fault, rule in faults.items():
        age_key.use_in(offline, **rule)
        error = offline.refuses("adopt", "prod", "--from", dump)
        assert fault in error
        assert b64(V) not in error
    age_key.use_in(offline, encrypted_regex="^(data|annotations)$")
    offline.run("adopt", "prod", "--from", dump)
    assert offline.adopted()["Secret/db"]["sops"]["encrypted_regex"] == "^(data|stringData)$"


def test_a_new_key_that_the_files_rule_leaves_plain_is_encrypted_all_the_same(offline, age_key):
    age_key.use_in(offline, encrypted_regex="^password$")
    offline.adopt_dump(secret(password="one"))
    offline.run("commit")
    assert refresh(offline, age_key, secret(password="one", token=V))["data"]["token"] == b64(V)
    assert b64(V) not in str(offline.files())


def test_a_file_that_people_wrote_with_string_data_keeps_its_unchanged_key(offline, age_key):
    path = "overlays/prod/adopted/shop/db.yaml"
    age_key.use_in(offline, encrypted_regex="^(data|stringData)$")
    offline.write(path, thing("v1", "Secret", "db", stringData={"a": "1", "b": "2"}))
    subprocess.run(["sops", "encrypt", "--in-place", path], cwd=offline.root, check=True)
    before = offline.adopted()["Secret/db"]["stringData"]["a"]
    offline.run("render")
    offline.run("commit")
    plain = refresh(offline, age_key, secret(a="1", b="3"))
    assert (plain["stringData"], plain["data"]) == ({"a": "1"}, {"b": b64("3")})
    assert offline.adopted()["Secret/db"]["stringData"] == {"a": before}


def sops_that_fails(directory, version, pattern):
    """Return a PATH whose sops gives this version, and fails for the arguments that match."""
    script = directory / "sops"
    script.write_text(
        f'#!/bin/sh\ncase "$*" in --version*) echo "sops {version}"; exit;; {pattern}) exit 1;; esac\n'
        f'exec {shutil.which("sops")} "$@"\n'
    )
    script.chmod(0o755)
    return f"{directory}{os.pathsep}{os.environ['PATH']}"


def test_sops_before_3_10_is_named_and_3_10_encrypts_all_anew(offline, age_key, tmp_path):
    age_key.use_in(offline)
    offline.adopt_dump(secret(a="1", b="2"))
    offline.run("commit")
    too_old = {"PATH": sops_that_fails(tmp_path, "3.9.4", "decrypt*")}
    assert "Install sops 3.10 or newer" in offline.refuses(
        "plan", "prod", "--from", offline.dump(secret()), env=too_old
    )
    path = sops_that_fails(tmp_path, "3.10.2", "*--value-stdin*")
    assert refresh(offline, age_key, secret(a="1", b="3"), PATH=path)["data"] == secret(a="1", b="3")["data"]


def test_the_error_under_argo_cd_points_to_the_other_modes(new_project):
    project = new_project(applier="argocd")
    project.configure(secrets="sops")
    assert "Use `secrets: sealed` or `secrets: external`" in project.refuses("render")


def test_a_sops_secret_object_is_adopted_as_it_is_unless_flux_would_decrypt_it(new_project, age_key):
    spec = {"secretTemplates": [{"name": "db", "stringData": {"password": f"ENC[AES256_GCM,data:{V}]"}}]}
    obj = thing("isindir.github.com/v1alpha3", "SopsSecret", "db", spec=spec, sops={"mac": f"ENC[{V}]"})
    plain, decrypting = new_project(applier="argocd"), new_project()
    plain.adopt_dump(obj, config_map())
    assert plain.adopted()["SopsSecret/db"] == obj
    plain.run("plan", "prod", "--from", plain.dump(obj, config_map()), "--complete")
    plain.run("commit")
    age_key.use_in(decrypting)
    assert "would take it for a file to decrypt" in decrypting.adopt_dump(obj, config_map()).stdout
    assert decrypting.adopted().keys() == {"ConfigMap/settings"}


def test_a_value_copied_into_an_annotation_by_hand_is_hidden_and_not_committed(offline, age_key):
    age_key.use_in(offline)
    offline.adopt_dump(secret(a=V))
    offline.run("commit")
    path = offline.source_of("Secret/db")
    offline.write(path, offline.read(path).replace("  name: db\n", f"  name: db\n  annotations: {{note: {V}}}\n"))
    offline.run("render")
    assert "metadata.annotations.note: (hidden)" in offline.run("diff").stdout
    assert "has one of the Secret's values" in offline.refuses("commit", env=age_key.env)


def test_a_copy_that_an_older_release_committed_gets_a_warning_and_is_hidden_as_it_goes(offline, age_key):
    age_key.use_in(offline)
    offline.adopt_dump(secret(a=V))
    path = offline.source_of("Secret/db")
    clean, leaking = offline.read(path), offline.adopted()["Secret/db"]
    leaking["metadata"]["annotations"] = {"kapp.k14s.io/original": json.dumps(secret(a=V))}
    offline.write(path, leaking)
    assert "has the value of an embedded Secret. Remove it" in offline.run("render").stderr
    offline.git("add", ".")
    offline.git("commit", "--message=As 0.1.0 did")
    offline.write(path, clean)
    assert "embedded Secret" not in offline.run("render").stderr
    assert '["kapp.k14s.io/original"]: (hidden)' in offline.run("diff").stdout


def test_a_rotated_value_is_not_encrypted_for_a_recipient_that_has_been_removed(offline, age_key, tmp_path):
    age_key.use_in(offline)
    offline.adopt_dump(secret(a="1", b="2"))
    offline.run("commit")
    new_key = new_age_key(tmp_path)
    new_key.use_in(offline)
    offline.run("adopt", "prod", "--refresh", "--from", offline.dump(secret(a="1", b="3")), env=age_key.env)
    path = offline.source_of("Secret/db")
    assert new_key.decrypt(offline.root / path)["data"] == secret(a="1", b="3")["data"]
    assert age_key.recipient not in offline.read(path)


def test_a_private_key_given_as_a_recipient_is_not_echoed(offline, age_key):
    private = age_key.path.read_text().split()[-1]
    age_key.use_in(offline, age=private)
    error = offline.refuses("adopt", "prod", "--from", offline.dump(secret(a="1")))
    assert "for overlays/prod/adopted/shop/secret_db.yaml" in error
    assert private[-30:] not in error
