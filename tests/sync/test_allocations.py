"""Pinned node ports and cluster IPs, which a dry run accepts and a real write may refuse."""

import pytest

from lab.controlplane import control_plane
from tests.support import codes, thing


def service(name, namespace, node_port=0, **spec):
    ports = [{"port": 80, "nodePort": node_port}]
    return thing("v1", "Service", name, namespace, spec={"type": "NodePort", "ports": ports, **spec})


@pytest.mark.parametrize("flags", [[], ["--ask-server"]])
@pytest.mark.parametrize("port", [8080, 29999, 32768, 70000])
def test_a_node_port_outside_the_range_is_refused(cluster, namespace, project, port, flags):
    project.write(f"overlays/prod/adopted/{namespace}/new.yaml", service("new", namespace, port))
    project.run("render")
    assert codes(project.plan(*flags)["changes"]["Service/new"]) == {"invalid"}
    assert "nodePort" in str(project.sync(may_fail=True))


@pytest.mark.parametrize("flags", [[], ["--ask-server"]])
def test_two_new_services_cannot_share_a_node_port(cluster, namespace, project, flags):
    port = 30077 + len(flags)
    for name in "ab":
        project.write(f"overlays/prod/adopted/{namespace}/{name}.yaml", service(name, namespace, port))
    project.run("render")
    assert [codes(change) for change in project.plan(*flags)["changes"].values()] == [{"invalid"}] * 2
    assert "already allocated" in str(project.sync(may_fail=True))


def test_a_cluster_with_a_wider_range_raises_no_alarm(programs, tmp_path, new_project):
    with control_plane(tmp_path / "plane", service_node_port_range="8000-32767") as plane:
        plane.create(service("old", "default", 8080), "kubectl-create")
        project = new_project(plane, "flux")
        project.run("adopt", "prod", "-n", "default")
        project.write("overlays/prod/adopted/default/new.yaml", service("new", "default", 8081))
        project.run("render")
        plan = project.plan("--ask-server")
        assert {key: codes(change) for key, change in plan["changes"].items()} == {"Service/new": set()}
        assert [(note["name"], note["code"]) for note in plan["notes"]] == [("new", "not-checked")]
        project.sync()


def test_a_newly_pinned_cluster_ip_is_not_called_checked(cluster, namespace, project):
    taken = cluster.get(service("kubernetes", "default"))["spec"]["clusterIP"]
    project.write(f"overlays/prod/adopted/{namespace}/new.yaml", service("new", namespace, clusterIP=taken))
    project.run("render")
    assert [(note["name"], note["code"]) for note in project.plan("--ask-server")["notes"]] == [("new", "not-checked")]
    assert "already allocated" in str(project.sync(may_fail=True))
