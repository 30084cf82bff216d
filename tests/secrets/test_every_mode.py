"""What holds whichever way Secrets are kept."""

import json
import re
from urllib.parse import quote

import pytest

from gen import workflows
from tests.secrets.cases import V, b64, made_up, secret
from tests.support import container_of, deployment, thing

KINDS = {"omit": None, "sops": "Secret", "sealed": "SealedSecret", "external": "ExternalSecret"}


@pytest.fixture(params=KINDS)
def mode(request):
    return request.param


@pytest.fixture
def use_mode(mode, age_key, sealing_key):
    def use(project):
        if mode == "sops":
            age_key.use_in(project)
        elif mode == "sealed":
            sealing_key.use_in(project)
        elif mode == "external":
            project.configure(secrets="external", secretStore={"name": "vault"})

    return use


def with_copies_of(value, namespace):
    """A Secret that has its value in every place where people and tools put one."""
    original = secret("db", namespace, key=value, user="shopper")
    annotations = {
        "kapp.k14s.io/original": json.dumps(original),
        "example.com/original": json.dumps(original),
        "example.com/plain": f"was set to {value}.",
        "example.com/base64": b64(value),
        "example.com/inside-base64": b64(f"a {value} b"),
        "example.com/link": f"https://example.com/?q={quote(value, safe='').replace('-', '%2D')}",
        "example.com/harmless": "used by shopper",
    }
    return secret("db", namespace, {"annotations": annotations, "labels": {"copy": value}}, key=value, user="shopper")


def test_a_planted_value_is_in_no_file_and_no_output(
    cluster, namespace, project, controllers_kinds, mode, use_mode, age_key, tmp_path
):
    first, second = (f"{made_up(12)}-{made_up(12)}" for _ in range(2))
    outputs = []

    def run(*args, status=None):
        result = project.run(*args, status=status, env=age_key.env | {"TMPDIR": str(tmp_path)})
        outputs.append(result.output)
        outputs.append(str({path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}))

    def run_every_command(*adopt_flags):
        run("plan", "prod")
        run("adopt", "prod", "-n", namespace, "--dry-run", "-v", *adopt_flags, status=0)
        run("adopt", "prod", "-n", namespace, "--ask-server", "-v", *adopt_flags, status=0)
        for form in ("text", "markdown", "json"):
            run("diff", "--format", form, status=0)
            run("plan", "prod", "--format", form, "--ask-server")
        for command in (["render"], ["observe", "prod"], ["explain", "prod", "secret/db", "-n", namespace], ["commit"]):
            run(*command, status=0)
        run("seed-store", "prod")

    use_mode(project)
    project.applier.age_key = age_key.path
    cluster.kubectl("apply", "-f", "-", stdin=json.dumps(with_copies_of(first, namespace)))
    run("commit")
    run_every_command()
    project.sync()
    cluster.kubectl("replace", "-f", "-", stdin=json.dumps(with_copies_of(second, namespace)))
    run_every_command("--refresh")

    assert [key for key in project.adopted() if key.endswith("/db")] == ([f"{KINDS[mode]}/db"] if KINDS[mode] else [])
    assert ("used by shopper" in str(project.files())) == bool(KINDS[mode])
    everything = "".join(outputs) + project.git("log", "--patch", "--all")
    for value in (first, second):
        in_base64 = [b64(padding + value)[4:-4] for padding in ("", "a", "ab")]
        assert [text for text in (value[:12], value[13:], *in_base64) if text in everything] == []


def test_a_value_that_stays_in_an_annotation_after_a_rotation_is_not_taken_or_shown(offline, use_mode, age_key):
    def live(value, labels=None):
        annotations = {"note": "first hunter2"} | ({} if value == V else {"previous": V})
        values = {"a": value, "b": "hunter2" if value == V else value}
        return offline.dump(secret(metadata={"annotations": annotations, "labels": labels or {}}, **values))

    use_mode(offline)
    offline.run("adopt", "prod", "--from", live(V))
    offline.run("commit")
    outputs = []
    for value in ("second-one", "third-one"):
        labels = offline.output().get("Secret/db", {}).get("metadata", {}).get("labels")
        for command in (["plan", "prod", "--complete"], ["adopt", "prod", "--refresh"], ["diff"]):
            source = ["--from", live(value, labels)] if "prod" in command else []
            outputs.append(offline.run(*command, *source, status=None, env=age_key.env).output)
        offline.run("commit")
    assert "error" not in "".join(outputs)
    assert [old for old in (V, "hunter2") if old in "".join(outputs) + str(offline.files())] == []


def test_a_value_of_several_lines_is_known_when_it_is_indented_or_in_hex(offline, sealing_key):
    sealing_key.use_in(offline)
    annotations = {"indented": f"v: |\n  {V}\n  other", "hex": b"hunter2".hex(), "harmless": "other"}
    offline.adopt_dump(secret(metadata={"annotations": annotations}, a=f"{V}\nother", b="hunter2"))
    kept = offline.adopted()["SealedSecret/db"]["spec"]["template"]["metadata"]["annotations"]
    assert kept.keys() & annotations.keys() == {"harmless"}


def test_a_field_that_repeats_a_value_is_dropped_with_a_warning_unless_a_rule_names_it(offline, sealing_key):
    sealing_key.use_in(offline)
    labels = {"copy": "blue-green", "user": "shopper"}
    rules = [{"namespace": "shop"}, {"name": "b", "field": "metadata.labels.copy"}]
    offline.configure(adopt={"allowCredentials": rules})
    secrets = [secret(name, metadata={"labels": labels}, strategy="blue-green", username="shopper") for name in "ab"]
    assert "metadata.labels.copy of Secret shop/a is not taken" in offline.adopt_dump(*secrets).stderr
    adopted = [obj["spec"]["template"]["metadata"]["labels"] for obj in offline.adopted().values()]
    assert adopted == [{"user": "shopper"}, labels]


def test_a_value_in_the_key_of_an_annotation_keeps_its_secret_out(offline, sealing_key):
    sealing_key.use_in(offline)
    result = offline.adopt_dump(secret(metadata={"annotations": {f"example.com/{V}": "x"}}, a=V), args=["-v"])
    assert not offline.adopted()
    assert V not in result.output


def test_secrets_that_a_controller_makes_are_skipped(offline, mode, use_mode):
    use_mode(offline)
    makers = [
        thing("cert-manager.io/v1", "Certificate", "web", spec={"secretName": "by-certificate"}),
        thing("external-secrets.io/v1", "ExternalSecret", "by-store", spec={"target": {"creationPolicy": "Orphan"}}),
        thing("bitnami.com/v1alpha1", "SealedSecret", "by-seal", spec={"encryptedData": {}}),
    ]
    made = [
        *(secret(name, a=V) for name in ("by-certificate", "by-store", "by-seal")),
        secret("by-mark", metadata={"annotations": {"cert-manager.io/certificate-name": "gone"}}, a=V),
        secret("by-controller", metadata={"labels": {"sealedsecrets.bitnami.com/sealed-secrets-key": "active"}}, a=V),
    ]
    for objects in ([*makers, *made], made):  # the second time, only git has the makers
        access = workflows.Access(dump=offline.dump(*objects))
        result = workflows.adopt("prod", access=access, directory=offline.root)
        assert [why.cause.code for why in result.left_out.values()] == ["controller-made"] * len(made)
        assert len(offline.adopted()) == len(makers)


def test_the_rebuild_list_has_only_what_nothing_in_git_will_make(offline):
    names = ["by-hand", "unseen", "optional", "by-certificate", "by-store", "merged-into", "by-job", "by-operator"]
    web = deployment()
    container_of(web)["envFrom"] = [{"secretRef": {"name": name, "optional": name == "optional"}} for name in names]
    pod = {"containers": [{"name": "a", "image": "a", "args": ["--secret-name=by-job"]}], "restartPolicy": "Never"}
    owner = {"apiVersion": "example.com/v1", "kind": "Database", "name": "main", "uid": "1", "controller": True}
    report = offline.adopt_dump(
        web,
        thing("cert-manager.io/v1", "Certificate", "web", spec={"secretName": "by-certificate"}),
        thing("external-secrets.io/v1", "ExternalSecret", "by-store", spec={}),
        thing("external-secrets.io/v1", "ExternalSecret", "merged-into", spec={"target": {"creationPolicy": "Merge"}}),
        thing("batch/v1", "Job", "make", spec={"template": {"spec": pod}}),
        thing("example.com/v1", "Database", "main"),
        secret("by-operator", metadata={"ownerReferences": [owner]}),
        *(secret(name) for name in ("by-hand", "optional", "by-certificate", "unused")),
    ).stdout
    listed = re.findall(r"^  shop/(\S+):", report.partition("a rebuilt cluster needs:")[2], re.MULTILINE)
    assert listed == ["by-hand", "merged-into", "unseen", "unused"]
