"""An exec plugin gets from us what it gets from kubectl, and the user sees and answers the same prompts."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cluster.mocks import SERVER_NAME
from tests.cluster.side_by_side import AUTHORITY, CERTIFICATE, KEY, V1, V1BETA1, credential, plugin, printing
from tests.terminal import run_on_a_terminal

GOOD = credential(token="hunter2")
RECORD = 'printf %s "$KUBERNETES_EXEC_INFO" > info'


def in_turn(bench, *answers):
    """Set up a plugin that gives these answers, one a run, and fails after the last."""
    for number, answer in enumerate(answers, start=1):
        bench.write(f"answer-{number}", answer)
    bench.configure(plugin("echo >> runs; cat answer-$(($(wc -l < runs)))"))


def test_a_plugin_gets_the_same_arguments_variables_directory_and_input(bench):
    script = f"""{RECORD}; printf '%s|' "$@" "$MINE" "$INHERITED" "$(pwd)" "$(cat)" > given; echo '{GOOD}'"""
    bench.write("kube/bin/plugin", f"#!/bin/sh\n{script}", 0o700)
    variables = [("MINE", "first"), ("MINE", "last"), ("KUBERNETES_EXEC_INFO", "wrong")]
    env = [{"name": name, "value": value} for name, value in variables]
    bench.configure(plugin("", command="./bin/plugin", args=["a b", "$HOME", ""], env=env))
    bench.variables |= {"MINE": "outer", "INHERITED": "kept"}
    files = bench.both_succeed().files
    assert files["given"] == f"a b|$HOME||last|kept|{bench.directory}||"
    assert json.loads(files["info"]) == {"kind": "ExecCredential", "apiVersion": V1, "spec": {"interactive": False}}


@pytest.mark.parametrize("settings", ["few", "many"])
def test_a_plugin_that_asks_is_told_the_same_about_the_cluster(bench, settings):
    cluster = {"certificate-authority-data": None, "insecure-skip-tls-verify": True}
    if settings == "many":
        extension = {"name": "client.authentication.k8s.io/exec", "extension": {"z": [1, None], "audience": "é"}}
        cluster = {
            "certificate-authority-data": None,
            "certificate-authority": "ca.crt",
            "tls-server-name": SERVER_NAME,
            "proxy-url": bench.servers["proxy"].url,
            "disable-compression": True,
            "extensions": [extension, {"name": "other", "extension": {"a": 1}}],
        }
    script = f"{RECORD}; echo '{credential(V1BETA1, token='hunter2')}'"
    bench.configure(plugin(script, apiVersion=V1BETA1, interactiveMode=None, provideClusterInfo=True), cluster)
    info = json.loads(bench.both_succeed().files["info"])
    assert info["spec"]["cluster"]["server"] == bench.servers["api"].url


def test_a_bare_command_is_found_in_our_path_and_not_in_the_plugins(bench):
    bench.write("ours/plugin", f"#!/bin/sh\necho '{GOOD}'", 0o700)
    bench.write("theirs/plugin", "#!/bin/sh\nexit 1", 0o700)
    bench.configure(plugin("", command="plugin", env=[{"name": "PATH", "value": str(bench.directory / "theirs")}]))
    bench.variables["PATH"] = os.pathsep.join([str(bench.directory / "ours"), os.environ["PATH"]])
    assert bench.both_succeed().request["authorization"] == ["Bearer hunter2"]
    bench.variables["PATH"] = os.pathsep.join(["ours", os.environ["PATH"]])
    assert "relative to the current directory" in bench.both_refuse()


ACCEPTED = {
    "certificate": (credential(clientCertificateData=CERTIFICATE, clientKeyData=KEY), None, "alice"),
    "both": (credential(token="hunter2", clientCertificateData=CERTIFICATE, clientKeyData=KEY), "hunter2", "alice"),
    "YAML": (f"apiVersion: {V1}\nkind: ExecCredential\nstatus: {{token: hunter2}}", "hunter2", None),
    "no kind": (json.dumps({"apiVersion": V1, "status": {"token": "hunter2"}}), "hunter2", None),
    "null expiry": (credential(token="hunter2", expirationTimestamp=None), "hunter2", None),
}


@pytest.mark.parametrize(("output", "token", "certificate"), ACCEPTED.values(), ids=ACCEPTED)
def test_what_a_plugin_gives_is_sent(bench, output, token, certificate):
    bench.configure(printing(output))
    request = bench.both_succeed().request
    assert request.get("authorization") == (token and [f"Bearer {token}"])
    assert request.get("certificate") == certificate


FAILURES = {
    "exit status": (plugin(f"echo '{GOOD}'; exit 3"), "exit status 3"),
    "signal": (plugin("kill -TERM $$"), "Terminated"),
    "not installed": (plugin("", command="no-such-plugin", installHint="Get it\nfrom IT.\n"), "Get it\nfrom IT."),
    "not executable": (plugin("", command="./token"), "Permission denied"),
    "needs a terminal": (plugin("touch ran", interactiveMode="Always"), "standard input is not a terminal"),
    "silence": (printing(""), "failed to decode"),
    "bare token": (printing("hunter2"), "failed to decode"),
    "chatter": (printing(f"Welcome!\n{GOOD}"), "failed to decode"),
    "two answers": (printing(f"{GOOD}\n{GOOD}"), "2 documents"),
    "other apiVersion": (printing(credential(V1BETA1, token="hunter2")), f"it gave {V1BETA1}"),
    "no apiVersion": (printing(credential(None, token="hunter2")), "another or none"),
    "other kind": (printing(GOOD.replace("ExecCredential", "Token")), "not an ExecCredential"),
    "no token": (printing(credential()), "neither a token nor a certificate"),
    "list as token": (printing(credential(token=["hunter2"])), "status.token should be a valid string"),
    "no key": (printing(credential(token="hunter2", clientCertificateData=CERTIFICATE)), "only one of"),
    "bad key": (printing(credential(clientCertificateData=CERTIFICATE, clientKeyData="hunter2")), "cannot use"),
    "bad expiry": (printing(credential(token="hunter2", expirationTimestamp="2030-01-01")), "expirationTimestamp"),
}


@pytest.mark.parametrize(("user", "cause"), FAILURES.values(), ids=FAILURES)
def test_a_plugin_that_fails_for_kubectl_is_explained(bench, user, cause):
    bench.configure(user)
    assert cause in bench.both_refuse()


def test_a_plugins_complaint_is_shown_once(bench, capfd):
    bench.configure(plugin("echo 'your login has expired' >&2; exit 1"))
    assert bench.kubectl().error.count("your login has expired\n") == 1
    assert "`sh` of context here failed: exit status 1" in bench.ours().error
    assert capfd.readouterr().err == "your login has expired\n"


def converse(bench, command):
    """Run a command with its output piped and the rest on a terminal. Type a PIN only once its prompt is there."""
    env = os.environ | {"KUBECONFIG": str(bench.directory / "kube/config")}
    bench.servers["api"].seen.clear()
    answers = {b"PIN: ": b"1234\n"}
    shown = run_on_a_terminal(
        command, ["stdin", "stderr"], answers, cwd=bench.directory, env=env, stdout=subprocess.PIPE
    )
    return shown, bench.servers["api"].seen[0]["authorization"], (bench.directory / "info").read_text()


@pytest.mark.parametrize(("mode", "pin"), [("IfAvailable", "1234"), ("Always", "1234"), ("Never", "")])
def test_a_prompt_is_seen_and_answered_while_our_output_is_piped(bench, offline, mode, pin):
    script = (
        f"""{RECORD}; printf 'PIN: ' >&2; pin=$(timeout 20 head -n 1); printf '{credential(token="t%s")}' "$pin" """
    )
    bench.configure(plugin(script, interactiveMode=mode))
    kubectl_shown, *kubectl_result = converse(bench, ["kubectl", "get", "--raw", "/version"])
    shown, *result = converse(bench, ["gitops-gen", "-C", offline.root, "observe", "prod"])
    assert result == kubectl_result
    assert result[0] == [f"Bearer t{pin}"]
    assert kubectl_shown.count(b"PIN: ") == shown.count(b"PIN: ") == 1
    assert b"Working...\r\x1b[KPIN: " in shown


def test_a_plugin_runs_again_only_when_its_answer_has_expired(bench):
    in_turn(
        bench,
        credential(token="first", expirationTimestamp="2020-01-01T00:00:00Z"),
        credential(token="second", expirationTimestamp="2999-01-01T00:00:00.123456789+02:00"),
    )
    outcome = bench.ours(lambda transport: [transport.get("/version") for _ in range(3)])
    sent = [request["authorization"][0] for request in outcome.seen["api"]]
    assert sent == ["Bearer first", "Bearer second", "Bearer second"]


def test_a_refused_certificate_is_replaced_on_a_new_connection(bench):
    pairs = [AUTHORITY.issue("stale"), AUTHORITY.issue("fresh")]
    in_turn(bench, *(credential(clientCertificateData=certificate, clientKeyData=key) for certificate, key in pairs))
    theirs, ours = bench.kubectl(), bench.ours()
    assert ours.files == theirs.files == {"runs": "\n\n"}
    assert [request["certificate"] for request in ours.seen["api"]] == ["stale", "fresh"]
    assert ours.succeeded


@pytest.mark.parametrize(("later_answers", "error"), [([GOOD], ""), ([], "exit status 1")])
def test_requests_that_are_refused_together_prompt_once(bench, later_answers, error):
    def use(transport):
        with ThreadPoolExecutor(6) as pool:
            futures = [pool.submit(transport.get, "/version") for _ in range(6)]
        for future in futures:
            future.result()

    in_turn(bench, credential(token="stale"), *later_answers)
    outcome = bench.ours(use)
    assert outcome.files == {"runs": "\n\n"}
    assert error in outcome.error
    assert outcome.succeeded == (not error)
