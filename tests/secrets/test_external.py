"""`secrets: external`, with the real CRDs and a real API server. The operator is not run."""

import copy
import json
import subprocess

import pytest

from gen import yaml
from tests.secrets.cases import V, secret
from tests.support import codes, thing


def use_store(project, **settings):
    project.configure(secrets="external", secretStore={"name": "vault", **settings})


def target_of(project):
    return project.adopted()["ExternalSecret/db"]["spec"]["target"]


def keys_of(project):
    return [entry["secretKey"] for entry in project.adopted()["ExternalSecret/db"]["spec"]["data"]]


def test_an_external_secret_syncs_and_its_push_secret_passes_the_real_crd(
    cluster, namespace, synced, controllers_kinds, public_data
):
    metadata = {"labels": {"tier": "db"}}
    live = cluster.create(secret("db", namespace, metadata, "kubernetes.io/basic-auth", username="shop", password=V))
    use_store(synced)
    report = synced.run("adopt", "prod", "-n", namespace, "--ask-server").stdout
    assert "If the store has a different value, it will overwrite the live one" in report
    assert "no risk was found. Not checked: 1 object" in report
    synced.sync()
    assert synced.uses_flux or not synced.applier.out_of_sync()
    assert synced.plan(status=0)["notes"] == []
    assert cluster.get(live) == live

    spec = cluster.get(synced.output()["ExternalSecret/db"])["spec"]
    assert spec["secretStoreRef"] == {"kind": "ClusterSecretStore", "name": "vault"}
    assert (spec["target"]["creationPolicy"], spec["target"]["deletionPolicy"]) == ("CreateOrMerge", "Retain")
    assert (spec["target"]["template"]["type"], spec["target"]["template"]["metadata"]) == (live["type"], metadata)
    read = {each["secretKey"]: (each["remoteRef"]["key"], each["remoteRef"]["property"]) for each in spec["data"]}
    assert read == {key: (f"prod/{namespace}/db", key) for key in ("password", "username")}

    printed = synced.run("seed-store", "prod").stdout
    push = json.loads(cluster.kubectl("create", "--validate=strict", "-o", "json", "-f", "-", stdin=printed))["spec"]
    matches = [each["match"] for each in push["data"]]
    assert {
        each["secretKey"]: (each["remoteRef"]["remoteKey"], each["remoteRef"]["property"]) for each in matches
    } == read
    assert (push["updatePolicy"], push["deletionPolicy"]) == ("IfNotExists", "None")
    assert (push["selector"], push["secretStoreRefs"]) == ({"secret": {"name": "db"}}, [spec["secretStoreRef"]])

    assert "Adopted 0 objects" in synced.run("adopt", "prod", "-n", namespace).stdout

    synced.configure(applier={"prune": True})
    synced.remove("ExternalSecret/db")
    assert codes(synced.plan()["changes"]["ExternalSecret/db"]) == set()


@pytest.fixture
def older_crd(secret_crds, public_data):
    """The real CRD, cut back to an operator that had neither version `v1` nor `CreateOrMerge`."""
    crd = copy.deepcopy(secret_crds["ExternalSecret"])
    crd["spec"]["versions"] = [each | {"served": True} for each in crd["spec"]["versions"] if each["name"] == "v1beta1"]
    assert "CreateOrMerge" not in json.dumps(crd["spec"]["versions"])
    return crd


def test_an_older_operator_gets_its_version_and_a_policy_that_lists_every_key(offline, older_crd):
    managers = [
        {
            "manager": "kubectl-create",
            "operation": "Update",
            "fieldsV1": {"f:type": {}, "f:data": {".": {}, "f:a": {}}},
        },
        {"manager": "rotator", "operation": "Update", "fieldsV1": {"f:data": {"f:b": {}}}},
    ]
    use_store(offline)
    result = offline.adopt_dump(
        older_crd, secret(metadata={"managedFields": managers}, a="1", b="2"), args=["-n", "shop"]
    )
    assert offline.adopted()["ExternalSecret/db"]["apiVersion"] == "external-secrets.io/v1beta1"
    assert (target_of(offline)["creationPolicy"], keys_of(offline)) == ("Orphan", ["a", "b"])
    assert "a controller writes b of Secret shop/db" in result.stderr


def test_without_the_crd_a_new_live_key_is_a_risk_until_it_is_refreshed(offline):
    use_store(offline)
    offline.adopt_dump(secret(a="1", b="2"))
    assert target_of(offline)["creationPolicy"] == "Orphan"
    dump = offline.dump(secret(a="changed", b="2", c="3"))
    assert "will erase c" in offline.run("plan", "prod", "--from", dump, "--complete", status=1).stdout
    offline.edit("ExternalSecret/db", lambda obj: obj["spec"]["data"].pop(1))
    offline.run("adopt", "prod", "--refresh", "--from", dump)
    assert keys_of(offline) == ["a", "c"]
    assert offline.adopted()["ExternalSecret/db"]["spec"]["data"][1]["remoteRef"] == {
        "key": "prod/shop/db",
        "property": "c",
    }


def test_braces_in_an_annotation_come_out_of_gos_templates_as_they_were(offline, programs, tmp_path):
    text = 'a {{ .b }} and {{"{{"}} c}}'
    use_store(offline)
    live = secret(metadata={"annotations": {"note": text}}, a="1")
    offline.adopt_dump(live)
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: a, version: 1.0.0}")
    written = target_of(offline)["template"]["metadata"]["annotations"]["note"]
    (tmp_path / "templates/a.yaml").write_text(f"note: |-\n  {written}\n")
    assert yaml.load(subprocess.check_output(["helm", "template", tmp_path], text=True), "") == {"note": text}
    before = offline.files()
    offline.adopt_dump(live, args=["--refresh"])
    assert offline.files() == before


def test_secrets_that_cannot_come_from_the_store_are_left_out_with_the_cause(offline):
    login = {"auth": {"tokenSecretRef": {"name": "login", "namespace": "shop", "key": "token"}}}
    store = thing("external-secrets.io/v1", "ClusterSecretStore", "vault", None, spec={"provider": {"vault": login}})
    other = thing("external-secrets.io/v1", "ExternalSecret", "taken", spec={"target": {"name": "elsewhere"}})
    twins = [secret("b-c", "a", x="1"), secret("c", "a-b", x="2")]
    use_store(offline, key="{namespace}-{name}")
    report = offline.adopt_dump(store, other, secret("login", token=V), secret("taken", a="1"), *twins).stdout
    assert offline.adopted().keys() == {"ClusterSecretStore/vault", "ExternalSecret/taken"}
    assert offline.adopted()["ExternalSecret/taken"] == other
    for cause in ("vault logs in with it", "there is another ExternalSecret", "the same entry as Secret a-b/c"):
        assert cause in report


def test_no_key_is_taken_for_a_credential(offline):
    use_store(offline)
    offline.adopt_dump(secret(password1="a", X509Cert2="b"))
    offline.run("commit")
    assert keys_of(offline) == ["X509Cert2", "password1"]


def test_binary_data_gets_a_warning(offline):
    use_store(offline)
    assert "binary data in keystore" in offline.adopt_dump(secret() | {"data": {"keystore": "//4AgA=="}}).stderr


@pytest.mark.parametrize(
    ("store", "message"),
    [
        (None, "such as `secretStore: {name: vault}`"),
        ({"name": "a", "key": "{env}/{name}"}, "key lacks {namespace}"),
        ({"name": "a", "key": "{team}/{namespace}/{name}"}, "key has {team}"),
        ({"name": "a", "kind": "Vault"}, "ClusterSecretStore"),
    ],
)
def test_wrong_settings_are_refused(offline, store, message):
    offline.configure(secrets="external", secretStore=store)
    assert message in offline.refuses("render")


def test_there_is_nothing_to_seed_before_adoption(offline):
    assert "Set `secrets: external`" in offline.refuses("seed-store", "prod")
