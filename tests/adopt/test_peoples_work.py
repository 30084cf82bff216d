"""What distributions install, what only mirrors other objects, and what people deploy with other tools.

kubeadm is the real program. The other distributions and the deploy tools are imitated by their marks.
"""

import json
import re

import pytest

from gen import workflows, yaml
from gen.cluster.discovery import discover
from tests.adopt.writing import in_container, patch_as
from tests.support import config_map, deployment, thing

RBAC = "rbac.authorization.k8s.io/v1"
SYSTEM = "kube-system"
APPLY = "kubectl-client-side-apply"
ADDON = {"annotations": {"objectset.rio.cattle.io/owner-gvk": "k3s.cattle.io/v1, Kind=Addon"}}


def by(manager, obj):
    """The object as a dump shows it, with one manager."""
    fields = {f"f:{key}": {".": {}} for key in obj if key not in ("apiVersion", "kind")}
    entry = {"manager": manager, "operation": "Update", "apiVersion": obj["apiVersion"], "fieldsV1": fields}
    return obj | {"metadata": obj["metadata"] | {"managedFields": [entry]}}


def released(name, namespace=SYSTEM, release=None, **labels):
    annotations = {"meta.helm.sh/release-name": release or name, "meta.helm.sh/release-namespace": namespace}
    return by("helm", deployment(name, namespace, {"annotations": annotations, "labels": labels}))


def helm_chart(name, manager="deploy@server-1", **spec):
    return by(manager, thing("helm.cattle.io/v1", "HelmChart", name, SYSTEM, spec={"chart": name, **spec}))


def binding(name, namespace, role, account, role_kind="Role"):
    kind = "RoleBinding" if namespace else "ClusterRoleBinding"
    subjects = [{"kind": "ServiceAccount", "name": each, "namespace": "shop"} for each in account.split()]
    role_ref = {"apiGroup": "rbac.authorization.k8s.io", "kind": role_kind, "name": role}
    return thing(RBAC, kind, name, namespace, roleRef=role_ref, subjects=subjects)


def outcome(project, *objects, **options):
    """The reason why each object of a dump is left out, by `Kind/name`, or None for one that is taken."""
    access = workflows.Access(dump=project.dump(*objects))
    result = workflows.adopt("prod", dry_run=True, access=access, directory=project.root, **options)
    reasons = {**dict.fromkeys(result.taken), **result.left_out}
    return {f"{ref.kind.name}/{ref.name}": reason for ref, reason in reasons.items()}


# For each distribution: its objects, and people's objects that look like them.
CLUSTERS = {
    "EKS": (
        [
            by(APPLY, deployment("coredns", SYSTEM, {"labels": {"eks.amazonaws.com/component": "coredns"}})),
            by(APPLY, deployment("aws-node", SYSTEM) | {"kind": "DaemonSet"}),
            by(APPLY, config_map("amazon-vpc-cni", SYSTEM)),
            by(APPLY, config_map("kube-proxy-config", SYSTEM)),
            by(APPLY, thing(RBAC, "ClusterRole", "eks:node-manager", None)),
            by(APPLY, thing("storage.k8s.io/v1", "StorageClass", "gp2", None, provisioner="kubernetes.io/aws-ebs")),
            by("eks", deployment("ebs-csi-controller", SYSTEM)),
        ],
        [
            by(APPLY, config_map("aws-auth", SYSTEM)),
            by(APPLY, deployment("cluster-autoscaler", SYSTEM)),
            by(APPLY, config_map("coredns", "shop")),
            by(APPLY, thing("storage.k8s.io/v1", "StorageClass", "gp3", None, provisioner="ebs.csi.aws.com")),
            released("kube-dns"),
        ],
    ),
    "GKE": (
        [
            by(APPLY, deployment("pdcsi", SYSTEM, {"annotations": {"components.gke.io/component-name": "pdcsi"}})),
            by(APPLY, config_map("metrics", "gke-managed-cim")),
        ],
        [by(APPLY, config_map("rules", "gmp-public")), by(APPLY, config_map("kube-proxy", SYSTEM))],
    ),
    "AKS": (
        [
            by(APPLY, deployment("konnectivity", SYSTEM, {"labels": {"kubernetes.azure.com/managedby": "aks"}})),
            released("eraser", release="aks-managed-image-cleaner"),
        ],
        [
            by(
                APPLY,
                config_map("coredns-custom", SYSTEM, {"labels": {"addonmanager.kubernetes.io/mode": "EnsureExists"}}),
            ),
            released("aks-helper"),
        ],
    ),
    "OpenShift": (
        [
            by("cluster-version-operator", deployment("console-operator", "openshift-console-operator")),
            by("oc", config_map("a", metadata={"annotations": {"include.release.openshift.io/hypershift": "true"}})),
            by("ingress-operator", deployment("router-default", "openshift-ingress")),
            by("openshift-controller-manager", binding("system:deployers", "shop", "system:deployer", "deployer")),
            thing("v1", "ServiceAccount", "builder", imagePullSecrets=[{"name": "builder-dockercfg-x7k2p"}]),
        ],
        [by("kubectl-create", config_map("cluster-monitoring-config", "openshift-monitoring"))],
    ),
    "k3s": (
        [by(APPLY, deployment("local-path-provisioner", SYSTEM, ADDON)), helm_chart("traefik"), released("traefik")],
        [
            by(APPLY, thing("helm.cattle.io/v1", "HelmChartConfig", "traefik", SYSTEM, spec={"valuesContent": "a: 1"})),
            by(APPLY, config_map("coredns-custom", SYSTEM)),
            released("edge", "traefik", "traefik"),
        ],
    ),
    "RKE2": ([released("rke2-coredns"), helm_chart("rke2-canal", "rke2")], [released("coredns")]),
}


@pytest.mark.parametrize("distribution", CLUSTERS)
def test_a_distributions_objects_are_left_and_their_look_alikes_are_taken(offline, distribution):
    theirs, peoples = CLUSTERS[distribution]
    found = outcome(offline, *theirs, *peoples)
    for obj in theirs:
        reason = found[f"{obj['kind']}/{obj['metadata']['name']}"]
        assert (reason.cause.code, reason.edit) == ("provider", ""), obj
        assert distribution in reason.detail
    assert {key for key, reason in found.items() if reason is None} == {
        f"{obj['kind']}/{obj['metadata']['name']}" for obj in peoples
    }

    offline.configure(adopt={"include": [{"namespace": "*"}]})
    assert outcome(offline, *theirs, *peoples) == found
    offline.configure(adopt={"include": [{"name": obj["metadata"]["name"]} for obj in theirs]})
    assert not any(outcome(offline, *theirs, *peoples).values())


def test_a_name_alone_does_not_make_an_object_a_providers(offline):
    gp2 = thing("storage.k8s.io/v1", "StorageClass", "gp2", None, provisioner="ebs.csi.aws.com")
    objects = [by(APPLY, deployment("coredns", SYSTEM)), by(APPLY, gp2), thing("v1", "ServiceAccount", "deployer")]
    assert not any(outcome(offline, *objects, released("traefik")).values())


def test_k3s_traefik_is_known_by_its_chart_where_the_dump_lacks_the_helm_chart_object(offline):
    traefik = released("traefik", **{"helm.sh/chart": "traefik-27.0.201_up27.0.2"})
    assert outcome(offline, traefik)["Deployment/traefik"].cause.code == "provider"


def test_peoples_helm_chart_object_is_taken_and_what_it_installs_is_not(offline):
    found = outcome(offline, helm_chart("blog", APPLY, targetNamespace="shop"), released("blog", "shop"))
    assert found["HelmChart/blog"] is None
    assert str(found["Deployment/blog"]) == "owned by another object: HelmChart blog"


def test_an_edit_of_a_providers_object_is_reported(cluster, namespace, project):
    cluster.apply(deployment("aws-node", namespace) | {"kind": "DaemonSet"}, "eks")
    cluster.apply(config_map("untouched", namespace), "eks")
    cluster.kubectl("-n", namespace, "set", "env", "ds/aws-node", "WARM_IP_TARGET=hunter2")
    try:
        report = project.run("adopt", "prod", "-n", namespace).stdout
        why = project.run("explain", "prod", "ds/aws-node", "-n", namespace).stdout
    finally:  # they would make the shared cluster look like EKS
        cluster.kubectl("-n", namespace, "delete", "ds/aws-node", "cm/untouched")
    assert set(project.adopted()) == {f"Namespace/{namespace}"}
    assert "installed by the cluster's provider (EKS)" in report
    edit = "kubectl-set changed spec.template.spec.containers[name=app].env[name=WARM_IP_TARGET]"
    assert f"DaemonSet {namespace}/aws-node: {edit}" in report
    assert "(provider)" in why and edit in why
    assert "untouched" not in report and "hunter2" not in report + why


def test_what_the_real_kubeadm_installs_is_left(empty_cluster, new_project, tmp_path):
    plane = empty_cluster
    version = plane.request("GET", "/version")["gitVersion"]
    header = {"apiVersion": "kubeadm.k8s.io/v1beta3"}
    node = {"name": "node", "criSocket": f"unix://{tmp_path}/none.sock"}
    # kubeadm only writes this address into its objects. It connects to the server of the kubeconfig alone.
    endpoint = {"advertiseAddress": "192.0.2.1"}
    settings = (
        header | {"kind": "InitConfiguration", "nodeRegistration": node, "localAPIEndpoint": endpoint},
        header
        | {
            "kind": "ClusterConfiguration",
            "kubernetesVersion": version,
            "networking": {"serviceSubnet": "127.96.0.0/16"},
        },
    )
    (tmp_path / "kubeadm.yaml").write_text("---\n".join(map(yaml.dump, settings)))
    for phase in ("upload-config kubeadm", "addon all"):
        plane.run(
            "kubeadm",
            "init",
            "phase",
            *phase.split(),
            "--config",
            tmp_path / "kubeadm.yaml",
            "--kubeconfig",
            plane.kubeconfig,
        )
    plane.kubectl("-n", SYSTEM, "patch", "cm", "coredns", "-p", '{"data": {"Corefile": "mine"}}')
    plane.create(config_map("mine", SYSTEM))

    project = new_project(plane)
    report = project.run("adopt", "prod", "-A").stdout
    assert set(project.adopted()) == {"ConfigMap/mine"}
    assert "ConfigMap kube-system/coredns: kubectl-patch changed data.Corefile" in report
    assert "unknown manager" not in report


def test_a_providers_object_that_is_in_git_already_is_warned_of(offline):
    theirs = by("eks", config_map())
    offline.configure(adopt={"include": [{"manager": "eks"}]})
    assert "should not be in git" not in offline.adopt_dump(theirs).stderr + offline.adopt_dump(theirs).stderr
    offline.configure(adopt={})
    assert "configmap_settings.yaml should not be in git" in offline.adopt_dump(theirs).stderr


def test_views_and_mirrors_are_left_whatever_the_rules_say(offline):
    def with_uid(uid, obj):
        return by("kubectl-create", obj | {"metadata": obj["metadata"] | {"uid": uid}})

    original = binding("readers", "shop", "view", "app")
    gadget = with_uid("3", thing("store.example.com/v1", "Gadget", "a"))
    offline.configure(adopt={"include": [{"name": "*"}, {"kind": "*"}]})
    access = workflows.Access(
        dump=offline.dump(
            thing("packages.operators.coreos.com/v1", "PackageManifest", "etcd"),
            with_uid("1", thing("v1", "Namespace", "shop", None)),
            with_uid("1", thing("project.openshift.io/v1", "Project", "shop", None)),
            with_uid("2", original),
            with_uid("2", original | {"apiVersion": "authorization.openshift.io/v1"}),
            thing("image.openshift.io/v1", "ImageStreamTag", "web:1"),  # without its original
            gadget,
            gadget | {"apiVersion": "a-view.example.com/v1"},
            thing("authorization.openshift.io/v1", "RoleBindingRestriction", "groups"),
        )
    )
    result = workflows.adopt("prod", access=access, directory=offline.root)
    assert {str(ref): str(reason) for ref, reason in result.left_out.items()} == {
        "PackageManifest.packages.operators.coreos.com shop/etcd": "of a kind that cannot be written",
        "Project.project.openshift.io shop": "a mirror of another object: Namespace shop",
        "RoleBinding.authorization.openshift.io shop/readers": "a mirror of another object: RoleBinding shop/readers",
        "ImageStreamTag.image.openshift.io shop/web:1": (
            "a mirror of another object: ImageStream.image.openshift.io shop/web"
        ),
        "Gadget.a-view.example.com shop/a": "a mirror of another object: Gadget.store.example.com shop/a",
    }
    assert len(result.taken) == 4


def test_a_kind_that_discovery_shows_without_patch_is_never_adopted(cluster, namespace, project, monkeypatch):
    """No aggregated API can run here, so the real server's answer loses a verb on its way."""

    class WithoutPatch:
        def __init__(self, transport):
            self.context, self._transport = transport.context, transport

        def get(self, path, accept):
            answer = self._transport.get(path, accept=accept)
            for entry in answer["items"][0]["versions"][0]["resources"]:
                if entry["resource"] == "configmaps":
                    entry["verbs"] = ["get", "list"]
            return answer

    monkeypatch.setattr("gen.cluster.server.discover", lambda transport: discover(WithoutPatch(transport)))
    cluster.create(config_map(namespace=namespace))
    project.configure(adopt={"include": [{"kind": "ConfigMap", "name": "*"}]})
    project.run("adopt", "prod", "-n", namespace)
    assert set(project.adopted()) == {f"Namespace/{namespace}"}
    assert "(read-only)" in project.run("explain", "prod", "cm/settings", "-n", namespace).stdout


def test_a_selector_names_what_it_left_out_and_the_taken_objects_need(offline):
    till = deployment(
        "till", metadata={"labels": {"app": "till"}}, container={"envFrom": [{"configMapRef": {"name": "prices"}}]}
    )
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    till["spec"]["template"]["spec"] |= {"serviceAccountName": "till", "volumes": volumes}
    others = [
        *(config_map(name) for name in ("prices", "unrelated")),
        *(thing("v1", "ServiceAccount", name) for name in ("till", "other")),
        *(thing(RBAC, "Role", name) for name in ("reader", "unrelated")),
        thing("v1", "PersistentVolumeClaim", "data"),
        thing(RBAC, "ClusterRole", "nodes", None),
        binding("reads", "shop", "reader", "till other"),
        binding("unrelated", "shop", "unrelated", "other"),
        binding("sees-nodes", None, "nodes", "till", "ClusterRole"),
    ]
    report = offline.adopt_dump(till, *others, args=["-l", "app=till"]).stdout
    assert set(offline.adopted()) == {"Deployment/till"}
    assert dict(re.findall(r"  (.+): needed by (.+)", report)) == {
        "ConfigMap shop/prices": "Deployment shop/till",
        "PersistentVolumeClaim shop/data": "Deployment shop/till",
        "ServiceAccount shop/till": "Deployment shop/till",
        "RoleBinding shop/reads": "ServiceAccount shop/till",
        "Role shop/reader": "RoleBinding shop/reads",
        "ClusterRoleBinding sees-nodes": "ServiceAccount shop/till",
        "ClusterRole nodes": "ClusterRoleBinding sees-nodes",
    }


@pytest.mark.parametrize(
    ("manager", "labels", "tool", "way_out"),
    [
        ("HashiCorp", {}, "Terraform", "terraform state rm"),
        ("Terraform", {}, "Terraform", "terraform state rm"),
        ("terraform-provider-helm_v2.13.0_x5", {}, "Terraform", "terraform state rm"),
        ("pulumi-kubernetes-8a1f03bc", {}, "Pulumi", "pulumi state delete"),
        ("pulumi-resource-kubernetes.exe", {}, "Pulumi", "pulumi state delete"),
        ("OpenAPI-Generator", {}, "Ansible", "playbook"),
        ("kapp", {}, "kapp", "delete-strategy: orphan"),
        (APPLY, {"labels": {"skaffold.dev/run-id": "1"}}, "skaffold", "skaffold.yaml"),
    ],
)
def test_a_deploy_tools_objects_are_taken_and_the_tool_is_named(offline, manager, labels, tool, way_out):
    report = offline.adopt_dump(by(manager, config_map(metadata=labels)), by(APPLY, config_map("plain"))).stdout
    assert offline.adopted()["ConfigMap/settings"] == config_map(metadata=labels)
    assert re.search(rf"^{tool}.* still deploys ConfigMap shop/settings\.\n  It will fight the applier", report, re.M)
    assert way_out in report


def test_kapps_records_stay_out_of_git_and_its_selector_stays_in(cluster, namespace, project):
    web = deployment(namespace=namespace)
    app = {"kapp.k14s.io/app": "1700000000"}
    web["spec"]["selector"]["matchLabels"] |= app
    web["spec"]["template"]["metadata"]["labels"] |= app
    notes = {
        "kapp.k14s.io/original": json.dumps(web),
        "kapp.k14s.io/original-diff-md5": "a",
        "kapp.k14s.io/identity": "b",
    }
    cluster.create(web | {"metadata": web["metadata"] | {"labels": app, "annotations": notes}}, "kapp")
    cluster.create(config_map("shop", namespace, {"labels": {"kapp.k14s.io/is-app": ""}}), "kapp")
    assert "no restarts, no removals" in project.run("adopt", "prod", "-n", namespace).stdout
    assert project.adopted()["Deployment/web"] == web
    assert "ConfigMap/shop" not in project.adopted()


def test_a_python_client_is_not_taken_for_ansible_where_it_acts_as_a_controller(cluster, namespace, project):
    web = deployment(namespace=namespace)
    patch_as(cluster, "OpenAPI-Generator", cluster.create(web), in_container(env=[{"name": "A", "value": "1"}]))
    owner = {"operator-sdk/primary-resource": "awx/main", "operator-sdk/primary-resource-type": "AWX.awx.ansible.com"}
    cluster.create(config_map(namespace=namespace, metadata={"annotations": owner}), "OpenAPI-Generator")
    assert "Ansible" not in project.run("adopt", "prod", "-n", namespace).stdout
    assert project.adopted()["Deployment/web"] == web
    assert "ConfigMap/settings" not in project.adopted()
