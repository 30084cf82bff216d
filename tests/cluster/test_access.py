"""Whatever reaches a cluster with kubectl reaches it with us, and what does not is explained."""

import json
import os
import ssl
import subprocess
import sys

import pytest

from gen.cluster import kubeconfig
from gen.cluster.login import log_in
from lab.processes import free_ports, wait_for
from lab.proxy import proxy_for
from tests.support import config_map
from tests.terminal import run_on_a_terminal

API = "client.authentication.k8s.io/v1"
NO_INPUT = {"interactiveMode": "Never"}


@pytest.fixture
def adopt(cluster, namespace, project):
    cluster.create(config_map(namespace=namespace))

    def run(*args, env=None):
        project.run("adopt", "prod", "-n", namespace, *args, env=env)
        return set(project.adopted()) - {f"Namespace/{namespace}"}

    return run


def plugin(code, **more):
    return {"exec": {"apiVersion": API, "command": sys.executable, "args": ["-c", code], **NO_INPUT, **more}}


def test_an_exec_plugin_gives_the_token(cluster, namespace, adopt):
    answer = json.dumps({"apiVersion": API, "kind": "ExecCredential", "status": {"token": cluster.token}})
    user = plugin("import os; print(os.environ['ANSWER'])", env=[{"name": "ANSWER", "value": answer}])
    assert adopt("--kubeconfig", cluster.write_kubeconfig(namespace, user)) == {"ConfigMap/settings"}


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        (plugin("import sys; sys.exit('your login has expired')"), "your login has expired"),
        (plugin("print('hunter2')"), "failed to decode"),
        (plugin("", command="no-such-plugin", installHint="Get it from IT."), "Get it from"),
        ({"token": "hunter2"}, "does not accept its credentials"),
        ({"token": "hunter2\nb"}, "line breaks"),
        ({"client-certificate": "gone.crt", "client-key": "gone.key", "token": "hunter2"}, "gone.crt"),
    ],
)
def test_bad_credentials_are_explained_and_not_shown(cluster, namespace, project, capfd, user, cause):
    message = project.refuses("adopt", "prod", "-A", "--kubeconfig", cluster.write_kubeconfig(namespace, user))
    message += capfd.readouterr().err  # a plugin writes to the real standard error
    assert cause in message
    assert "hunter2" not in message


def test_several_kubeconfigs_merge_as_in_kubectl(cluster, adopt, tmp_path):
    (tmp_path / "token").write_text(f"{cluster.token}\n")
    (tmp_path / "empty").write_text("")
    (tmp_path / "first").write_text(
        "current-context: mine\r\ncontexts: [{name: mine, context: {cluster: lab, user: me}}]\r\n"
        "users: [{name: me, user: {tokenFile: token}}]\r\n"
    )
    (tmp_path / "last").write_text("current-context: wrong\nusers: [{name: me, user: {token: wrong}}]")
    paths = [tmp_path / "missing", tmp_path / "empty", tmp_path / "first", cluster.kubeconfig, tmp_path / "last"]
    assert adopt(env={"KUBECONFIG": os.pathsep.join(map(str, paths))}) == {"ConfigMap/settings"}


def test_in_cluster_credentials_serve_where_there_is_no_kubeconfig(cluster, namespace, adopt, tmp_path, monkeypatch):
    for name, text in {"token": cluster.token, "ca.crt": cluster.ca.read_text(), "namespace": namespace}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path)
    pod = {"KUBECONFIG": None, "KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(cluster.port)}
    assert adopt(env=pod) == {"ConfigMap/settings"}


def test_the_kubeconfigs_proxy_is_used_and_the_environments_spares_loopback(cluster, namespace, adopt, project):
    closed = f"http://127.0.0.1:{free_ports(1)[0]}"
    server = {"server": cluster.url, "certificate-authority": str(cluster.ca), "proxy-url": closed}
    config = cluster.write_kubeconfig(namespace, {"token": cluster.token}, server)
    assert "cannot reach" in project.refuses("adopt", "prod", "--kubeconfig", config, env={"NO_PROXY": "*"})
    assert adopt(env={"HTTPS_PROXY": closed}) == {"ConfigMap/settings"}


def test_an_unknown_ca_is_refused_unless_the_kubeconfig_waives_it(cluster, namespace, adopt, project):
    config = cluster.write_kubeconfig(namespace, {"token": cluster.token}, {"server": cluster.url})
    assert "certificate-authority" in project.refuses("adopt", "prod", "--kubeconfig", config)
    cluster.write_kubeconfig(
        namespace, {"token": cluster.token}, {"server": cluster.url, "insecure-skip-tls-verify": True}
    )
    assert adopt("--kubeconfig", config) == {"ConfigMap/settings"}


def test_get_and_list_in_one_namespace_are_enough(cluster, namespace, adopt, project):
    cluster.kubectl("-n", namespace, "create", "role", "r", "--verb=get,list", "--resource=configmaps")
    cluster.kubectl("-n", namespace, "create", "rolebinding", "r", "--role=r", "--user=reader")
    config = cluster.write_kubeconfig(namespace, {"token": cluster.token, "as": "reader"})
    wait_for(
        lambda: not project.run("adopt", "prod", "-n", namespace, "--kubeconfig", config, status=None).exit_code,
        "RBAC",
        10,
    )

    report = project.run("adopt", "prod", "-n", namespace, "--kubeconfig", config).stdout
    assert set(project.adopted()) == {"ConfigMap/settings"}
    assert f"forbidden in {namespace}:" in report
    assert "Deployment" in report
    lock = project.read("overlays/prod/cluster.lock")
    assert "ca: sha256:" in lock
    assert "uid" not in lock
    assert "Deployment" not in lock
    assert "may not list anything" in project.refuses("adopt", "prod", "-A", "--kubeconfig", config)


def test_no_cluster_and_wrong_names_are_explained(cluster, namespace, project, offline):
    dead = cluster.write_kubeconfig(namespace, {}, {"server": f"https://127.0.0.1:{free_ports(1)[0]}"})
    assert "there is no kubeconfig" in offline.refuses("adopt", "prod")
    assert "Connection refused" in project.refuses("adopt", "prod", "--kubeconfig", dead)
    bare = cluster.write_kubeconfig(namespace, {}, {"server": f"127.0.0.1:{cluster.port}"})
    assert "with https://" in project.refuses("adopt", "prod", "--kubeconfig", bare)
    assert "one that it has: lab" in project.refuses("adopt", "prod", "--context", "typo")
    assert "has no namespace typo" in project.refuses("adopt", "prod", "-n", "typo")


def test_another_cluster_is_refused_until_the_user_says_so(adopt, project, empty_cluster):
    adopt()
    other = ("adopt", "prod", "-A", "--kubeconfig", empty_cluster.kubeconfig)
    assert "--new-cluster" in project.refuses(*other)
    project.run(*other, "--new-cluster")
    project.run(*other)
    assert "ConfigMap/settings" in project.adopted()


def test_a_move_to_a_new_cluster_warns_of_a_context_that_leads_to_the_old_one(adopt, project, spare_cluster):
    adopt()
    assert "context lab is no new cluster" in project.run("observe", "prod", "--new-cluster").stderr
    assert "context lab is no new cluster" in project.run("plan", "prod", "--new-cluster", status=None).stdout
    project.configure(context="old")
    moved = project.run("observe", "prod", "--new-cluster", "--context=lab", "--kubeconfig", spare_cluster.kubeconfig)
    assert "Set `context: lab`" in moved.stderr
    assert "no new cluster" not in moved.stderr


def test_runtime_kinds_are_never_downloaded(cluster, adopt):
    with proxy_for(cluster) as proxy:
        adopt("--kubeconfig", proxy.kubeconfig)
    assert not [path for path, _ in proxy.requests if "/events" in path or "/leases" in path]


def test_a_ca_without_a_key_identifier_is_accepted_on_any_python(cluster, monkeypatch):
    """Python 3.13 turns strict checks on, which many clusters' certificates fail."""
    create = ssl.create_default_context

    def strict(**options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    login = log_in(kubeconfig.find_context(kubeconfig.Target(cluster.kubeconfig, None, 5)))
    assert not login.pool.connection_pool_kw["ssl_context"].verify_flags & ssl.VERIFY_X509_STRICT
    assert login.pool.request("GET", f"{cluster.url}/version", headers=login.headers).status == 200


def test_a_terminal_is_shown_progress(cluster, namespace, project):
    command = ["gitops-gen", "adopt", "prod", "-n", namespace]
    shown = run_on_a_terminal(command, ["stderr"], cwd=project.root, env=cluster.env, stdout=subprocess.DEVNULL)
    assert b"Reading the cluster: 1 of" in shown
