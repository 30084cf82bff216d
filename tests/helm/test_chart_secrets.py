"""The Secrets of a chart, which no render has: what `diff` and `plan` say, and what their commands do."""

import base64

import pytest
from cryptography import x509

from tests.helm.releases import (
    SECRET,
    WEB,
    WEBHOOK,
    assert_not_in_project,
    helm,
    live,
    notes_of,
    run_printed,
    secret_values,
    secret_with,
    shell,
)
from tests.secrets.keys import new_sealing_key

PASSWORD = "Tr0ub4dor-and-3"


def secret_notes(project):
    """Return the notes on Secrets, which `diff` and `plan` must both have."""
    in_diff, in_plan = (notes_of(project, *command).get("chart-secret", []) for command in (["diff"], ["plan", "prod"]))
    assert [(note["name"], note.get("command")) for note in in_diff] == [
        (note["name"], note.get("command")) for note in in_plan
    ]
    return in_plan


def planned_notes(project):
    return notes_of(project, "plan", "prod").get("chart-secret", [])


def add_app(project, repository, namespace, **settings):
    project.configure(apps={"web": repository.app(namespace=namespace)}, **settings)
    project.run("helm", "pull")
    project.run("render")


def test_the_printed_command_creates_a_new_apps_secrets_and_sets_its_certificate(
    project, cluster, namespace, repository
):
    repository.publish(web=WEB, secret=SECRET, webhook=WEBHOOK)
    add_app(project, repository, namespace)
    notes = secret_notes(project)
    assert [note["name"] for note in notes] == ["web", "web-tls", namespace]
    run_printed(project, cluster, notes[0]["command"])
    values = secret_values(cluster, namespace, "web")
    assert values["url"] == f"postgres://web:{values['password']}@db/web"
    assert_not_in_project(project, values["password"])

    project.sync()
    (note,) = planned_notes(project)
    run_printed(project, cluster, note["command"])
    project.sync()
    bundle = live(cluster, namespace, "validatingwebhookconfiguration", namespace)["webhooks"][0]["clientConfig"][
        "caBundle"
    ]
    assert base64.b64decode(bundle).decode() == secret_values(cluster, namespace, "web-tls")["ca.crt"]
    assert secret_values(cluster, namespace, "web") == values
    assert planned_notes(project) == []


@pytest.mark.parametrize("password", [None, PASSWORD])
def test_the_printed_command_mends_only_what_the_chart_changed(project, cluster, namespace, repository, password):
    data = {"mode": "fast", "old": "x", "file": "level=1\ntoken={{ randAlphaNum 20 }}\n"}
    first = repository.publish("1.0.0", {"secretData": data}, web=WEB, secret=SECRET)
    data = {"mode": "fast", "salt": "{{ randAlphaNum 20 }}", "file": data["file"].replace("=1", "=2")}
    repository.publish("2.0.0", {"secretData": data, "host": "replica"}, web=WEB, secret=SECRET)
    helm(cluster, "install", "web", first, "-n", namespace, values=password and {"password": password})
    cluster.kubectl("patch", "secret", "web", "-n", namespace, "-p", '{"stringData": {"mode": "tuned"}}')
    before = secret_values(cluster, namespace, "web")
    project.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    assert secret_notes(project) == []
    project.sync()

    project.run("helm", "upgrade", "prod", "web")
    mend, drop = secret_notes(project)
    assert mend["message"].startswith("the chart adds salt and changes file, url")
    assert drop["message"].startswith("the chart drops old")
    run_printed(project, cluster, mend["command"])
    after = secret_values(cluster, namespace, "web")
    assert len(after.pop("salt")) == 20
    assert after == before | {
        "url": before["url"].replace("@db", "@replica"),
        "file": before["file"].replace("level=1", "level=2"),
    }
    (drop,) = planned_notes(project)
    run_printed(project, cluster, drop["command"])
    assert secret_values(cluster, namespace, "web").keys() == after.keys() - {"old"} | {"salt"}
    assert planned_notes(project) == []


def test_a_placeholder_never_reaches_a_secret(project, cluster, namespace, repository, tmp_path):
    repository.publish(web=WEB, secret=SECRET)
    project.configure(apps={"web": repository.app(namespace=namespace, values={"password": "<withheld>"})})
    project.run("helm", "pull")
    assert "need the withheld password" in project.refuses("helm", "secrets", "prod", "web")
    (tmp_path / "private.yaml").write_text("password:\n")
    blank = project.refuses("helm", "secrets", "prod", "web", "--values", tmp_path / "private.yaml")
    assert "has no value for the withheld password" in blank
    (tmp_path / "private.yaml").write_text(f"password: {PASSWORD}")
    run_printed(project, cluster, f"gitops-gen helm secrets prod web --values {tmp_path}/private.yaml | sh")
    (tmp_path / "private.yaml").write_text("password: another")
    script = project.run("helm", "secrets", "prod", "web", "--values", tmp_path / "private.yaml").stdout
    assert "keeps its live value" in shell(project, cluster, script).stdout
    assert secret_values(cluster, namespace, "web")["password"] == PASSWORD


@pytest.mark.parametrize(
    "made_from_it",
    [
        'b64enc (print "bob:" .Values.password)',
        "sha256sum .Values.password",
        'htpasswd "bob" .Values.password',
        "b64enc (print (randAlpha 7) .Values.password)",
    ],
)
def test_a_placeholder_never_reaches_a_secret_in_another_form(project, namespace, repository, made_from_it):
    repository.publish(secret=secret_with(login=f"{{{{ {made_from_it} }}}}"))
    project.configure(apps={"web": repository.app(namespace=namespace, values={"password": "<withheld>"})})
    project.run("helm", "pull")
    assert "need the withheld password" in project.refuses("helm", "secrets", "prod", "web")


@pytest.mark.parametrize("is_a_key_too", [True, False])
def test_a_changed_key_encodes_the_live_password_or_stays_as_it_is(
    project, cluster, namespace, repository, is_a_key_too
):
    def publish(version):
        login = f'|\n    url: v{version}\n    basic: {{{{ b64enc (print "bob:" .Values.password) }}}}'
        others = {"password": "{{ .Values.password }}"} if is_a_key_too else {}
        return repository.publish(version, web=WEB, secret=secret_with(login=login, **others))

    helm(cluster, "install", "web", publish("1.0.0"), "-n", namespace, values={"password": PASSWORD})
    login = secret_values(cluster, namespace, "web")["login"]
    project.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    publish("2.0.0")
    project.run("helm", "upgrade", "prod", "web")
    if is_a_key_too:
        run_printed(project, cluster, planned_notes(project)[0]["command"])
        assert secret_values(cluster, namespace, "web")["login"] == login.replace("v1.0.0", "v2.0.0")
    else:
        assert "need the withheld password" in project.refuses("helm", "secrets", "prod", "web")


def test_the_note_says_to_change_the_store_that_a_secret_comes_from(project, cluster, namespace, repository):
    helm(cluster, "install", "web", repository.publish(web=WEB, secret=SECRET), "-n", namespace)
    repository.publish("2.0.0", {"host": "replica"}, web=WEB, secret=SECRET)
    project.configure(secrets="external", secretStore={"name": "vault"})
    project.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    project.run("helm", "upgrade", "prod", "web")
    assert "copy the new values into the store" in planned_notes(project)[0]["message"]


@pytest.mark.parametrize("mode", ["sealed", "sops"])
def test_observe_seals_or_encrypts_a_new_apps_secret_once(project, cluster, namespace, repository, tmp_path, mode):
    repository.publish(web=WEB, secret=SECRET)
    project.write("overlays/prod/sealing.pem", new_sealing_key(tmp_path).certificate)
    project.applier.age_key = tmp_path / "age.key"
    cluster.run("age-keygen", "-o", project.applier.age_key)
    recipient = cluster.run("age-keygen", "-y", project.applier.age_key).strip()
    project.write(".sops.yaml", {"creation_rules": [{"age": recipient}]})
    add_app(project, repository, namespace, secrets=mode, sealing={"cert": "sealing.pem"})
    (note,) = secret_notes(project)
    run_printed(project, cluster, note["command"])
    assert list(project.adopted()) == [{"sealed": "SealedSecret/web", "sops": "Secret/web"}[mode]]
    assert secret_notes(project) == []
    files = project.files()
    project.run("observe", "prod")
    project.run("render", "--check")
    assert project.files() == files
    if mode == "sops":
        project.sync()
        values = secret_values(cluster, namespace, "web")
        assert values["url"] == f"postgres://web:{values['password']}@db/web"
        assert_not_in_project(project, values["password"])


def test_observe_makes_no_secret_that_is_live(project, cluster, namespace, repository, tmp_path):
    helm(cluster, "install", "web", repository.publish(web=WEB, secret=SECRET), "-n", namespace)
    project.write("overlays/prod/sealing.pem", new_sealing_key(tmp_path).certificate)
    add_app(project, repository, namespace, secrets="sealed", sealing={"cert": "sealing.pem"})
    project.run("observe", "prod")
    assert project.adopted() == {}


def test_the_printed_command_seals_a_mended_secret_and_adopts_nothing_else(
    project, cluster, namespace, repository, tmp_path
):
    helm(cluster, "install", "web", repository.publish(web=WEB, secret=SECRET), "-n", namespace)
    repository.publish("2.0.0", {"secretData": {"salt": "{{ randAlphaNum 20 }}"}}, web=WEB, secret=SECRET)
    project.write("overlays/prod/sealing.pem", new_sealing_key(tmp_path).certificate)
    project.configure(secrets="sealed", sealing={"cert": "sealing.pem"})
    project.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    project.run("commit")
    adopted = project.adopted().keys()
    cluster.kubectl("create", "configmap", "bystander", "-n", namespace)
    project.run("helm", "upgrade", "prod", "web")
    (note,) = secret_notes(project)
    run_printed(project, cluster, note["command"])
    assert project.adopted().keys() == adopted
    assert sorted(project.adopted()["SealedSecret/web"]["spec"]["encryptedData"]) == ["password", "salt", "url"]
    assert secret_notes(project) == []


@pytest.mark.parametrize("mode", ["omit", "sealed"])
def test_diff_stops_asking_once_no_copy_of_the_secret_lacks_the_key(
    project, cluster, namespace, repository, tmp_path, mode
):
    helm(cluster, "install", "web", repository.publish(web=WEB, secret=SECRET), "-n", namespace)
    repository.publish("2.0.0", {"secretData": {"salt": "{{ randAlphaNum 20 }}"}}, web=WEB, secret=SECRET)
    project.write("overlays/prod/sealing.pem", new_sealing_key(tmp_path).certificate)
    project.configure(secrets=mode, sealing={"cert": "sealing.pem"})
    project.run("adopt", "prod", "-n", namespace, "--charts", "--helm-repo", repository.url)
    project.run("commit")
    assert "the chart adds salt" in project.run("helm", "upgrade", "prod", "web").stdout
    project.run("observe", "prod")
    project.run("diff", "--fail-on=chart-secret", status=1)
    run_printed(project, cluster, "gitops-gen helm secrets prod web | sh")
    project.run("observe", "prod")
    project.run("diff", "--fail-on=chart-secret", status=1 if mode == "sealed" else 0)  # it has not been sealed anew


def test_a_certificate_that_no_secret_holds_is_set_in_the_run_that_makes_its_key(
    project, cluster, namespace, repository
):
    repository.publish(webhook=WEBHOOK.replace("ca.crt: {{ b64enc $ca.Cert }}, ", ""))
    add_app(project, repository, namespace)
    assert "Let the applier sync" in project.refuses("helm", "secrets", "prod", "web")
    project.sync()
    run_printed(project, cluster, planned_notes(project)[0]["command"])
    hook = live(cluster, namespace, "validatingwebhookconfiguration", namespace)["webhooks"][0]
    authority = x509.load_pem_x509_certificate(base64.b64decode(hook["clientConfig"]["caBundle"]))
    served = x509.load_pem_x509_certificate(secret_values(cluster, namespace, "web-tls")["tls.crt"].encode())
    served.verify_directly_issued_by(authority)
