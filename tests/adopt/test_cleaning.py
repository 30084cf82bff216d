"""Adoption gives back what the author wrote, whichever way it was put in."""

import json

import pytest

from gen import yaml
from gen.kube.objects import Ref
from lab.processes import wait_for
from tests.support import container_of, deployment, thing

AUTHORED = """
apiVersion: v1
kind: Service
metadata: {name: allocated, namespace: NS}
spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{name: z, port: 9}, {name: a, port: 1}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless, namespace: NS}
spec: {clusterIP: None, selector: {a: b}}
---
apiVersion: v1
kind: Service
metadata: {name: pinned, namespace: NS}
spec: {type: NodePort, clusterIP: 127.96.0.2NUMBER, ports: [{port: 80, nodePort: 3002NUMBER}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: allow-all, namespace: NS}
spec: {podSelector: {}, policyTypes: [Egress], egress: [{}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: NS, finalizers: [example.com/keep]}
spec: {accessModes: [ReadWriteOnce], storageClassName: "", volumeName: NS, resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: NS}
spec:
  schedule: 0 0 1 1 *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: jobs
          volumes: [{name: scratch, emptyDir: {}}]
          containers:
          - {name: a, image: "a:latest", imagePullPolicy: IfNotPresent, env: [{name: Z, value: "1"}, {name: A}]}
---
apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: NS}
spec:
  containers: [{name: a, image: "a:1"}]
"""


@pytest.mark.parametrize(("number", "verb"), list(enumerate([["apply"], ["create"], ["apply", "--server-side"]])))
def test_adoption_gives_back_what_the_author_wrote(cluster, namespace, install, project, number, verb):
    wait_for(lambda: cluster.get(thing("v1", "ServiceAccount", "default", namespace)), "the account")
    text = AUTHORED.replace("NUMBER", str(number)).replace("NS", namespace)
    install(text, *verb)
    project.run("adopt", "prod", "-n", namespace)
    adopted = {Ref.of(obj): obj for obj in project.adopted().values() if obj["kind"] != "Namespace"}
    assert adopted == {Ref.of(obj): obj for _, obj in yaml.load_all(text, "text")}


def test_edits_by_hand_are_kept(cluster, namespace, project):
    cluster.create(deployment(namespace=namespace))
    for command in ("scale deploy/web --replicas=4", "set env deploy/web A=1", "rollout restart deploy/web"):
        cluster.kubectl("-n", namespace, *command.split())
    project.run("adopt", "prod", "-n", namespace)
    web = project.adopted()["Deployment/web"]
    assert web["spec"]["replicas"] == 4
    assert container_of(web)["env"] == [{"name": "A", "value": "1"}]
    assert "kubectl.kubernetes.io/restartedAt" in web["spec"]["template"]["metadata"]["annotations"]


def test_what_controllers_inject_is_dropped(cluster, namespace, project):
    selector = {"clusterRoleSelectors": [{"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}]}
    role = thing("rbac.authorization.k8s.io/v1", "ClusterRole", namespace, None, aggregationRule=selector)
    client = {"service": {"name": "a", "namespace": namespace}}
    webhook = {
        "name": "a.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": client,
    }
    hooks = thing(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", namespace, None, webhooks=[webhook]
    )
    cluster.create(role)
    cluster.create(hooks)
    cluster.kubectl("create", "rolebinding", "a", "-n", namespace, f"--clusterrole={namespace}", "--user=a")
    injection = [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "YQ=="}]
    cluster.request(
        "PATCH", f"{cluster.path_of(hooks)}?fieldManager=injector", injection, "application/json-patch+json"
    )
    wait_for(lambda: cluster.get(role).get("rules"), "aggregation")

    project.run("adopt", "prod", "-n", namespace)
    assert project.adopted()[f"ClusterRole/{namespace}"] == role
    assert project.adopted()[f"ValidatingWebhookConfiguration/{namespace}"] == hooks


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_a_dump_gives_the_same_files_as_the_cluster(cluster, namespace, install, project, offline, tmp_path, form):
    install(AUTHORED.split("---")[0])
    cluster.create(deployment(namespace=namespace))
    dump = cluster.kubectl("get", "all,cm,sa", "-n", namespace, "-o", form, "--show-managed-fields")
    (tmp_path / "dump").write_text(dump, newline="\r\n", encoding="utf-8-sig")
    project.run("adopt", "prod", "-n", namespace)
    result = offline.run("adopt", "prod", "--from", tmp_path / "dump")
    assert offline.adopted() == {key: obj for key, obj in project.adopted().items() if obj["kind"] != "Namespace"}
    assert "managedFields" not in result.stderr


def test_a_dump_without_managers_says_what_it_cannot_tell(cluster, namespace, install, offline):
    install(AUTHORED.split("---")[0])
    dump = json.loads(cluster.kubectl("get", "all,cm,sa", "-n", namespace, "-o", "json"))
    result = offline.adopt_dump(*dump["items"])
    assert "the dump has no managedFields" in result.stderr
    assert set(offline.adopted()) == {"Service/allocated"}
    assert "clusterIP" not in offline.adopted()["Service/allocated"]["spec"]
