"""Installs Kabanero as its operator did, from upstream's own files, and asks the server what an account may do."""

import re

from gen import yaml
from tests.ownership.conftest import reference
from tests.support import container_of, custom_kind, thing

CONTROLLER = "kabanero-operator-stack-controller"
HOST = "kabanero-landing-kabanero.apps.example.com"
RBAC = "rbac.authorization.k8s.io"
VERBS = ["get", "list", "watch", "create", "update", "patch", "delete"]
ROUTE_KIND = custom_kind("route.openshift.io", "Route")
TEKTON = thing("v1", "Namespace", "tekton-pipelines", None)
STACKS = {"repositories": [{"name": "central", "https": {"url": "https://hub.example.com/index.yaml"}}]}


def kabanero(namespace="kabanero", metadata=None, **spec):
    return thing("kabanero.io/v1alpha2", "Kabanero", "kabanero", namespace, metadata, spec=spec)


def upstream_file(public_data, name, /, **placeholders):
    text = (public_data / "releases/kabanero-0.9.2" / name).read_text()
    filled = re.sub(r"\{\{ \.(\w+) \}\}", lambda match: placeholders[match[1]], text)
    return [obj for _, obj in yaml.load_all(filled, name)]


def upstream_kinds(public_data):
    """Give the Kabanero kind with upstream's schema, whose CRD is too old for a server, and a stand-in for Stack."""
    path = public_data / "crds/kabanero/kabanero.io_kabaneros_crd.yaml"
    stored = next(each for each in yaml.load(path.read_text(), path.name)["spec"]["versions"] if each["storage"])
    spec = stored["schema"]["openAPIV3Schema"]["properties"]["spec"]
    return [
        custom_kind("kabanero.io", "Kabanero", spec=_without_list_types(spec), version="v1alpha2"),
        custom_kind("kabanero.io", "Stack", version="v1alpha2"),
    ]


def _without_list_types(schema):
    """Remove the marks on lists, which upstream set in ways that a server no longer accepts."""
    if not isinstance(schema, dict):
        return schema
    return {key: _without_list_types(value) for key, value in schema.items() if not key.startswith("x-kubernetes-list")}


def install(plane, public_data, owner, route_key):
    """Create what the operator and its install script did for this live Kabanero, and give the live objects."""
    namespace, uid = owner["metadata"]["namespace"], owner["metadata"]["uid"]
    landing = {"instance": uid, "version": "0.9.0", "image": "kabanero/landing:0.9.0"}
    operators_image = f"docker.io/kabanero/kabanero-operator@sha256:{'ab' * 32}"
    objects = [
        *upstream_file(public_data, "stack-controller.yaml", instance=uid, version="0.9.1", image=operators_image),
        *upstream_file(public_data, "kabanero-landing.yaml", **landing),
        *upstream_file(public_data, "kabanero-landing-deployment.yaml", **landing),
        # Two of the things that the template does not render.
        thing("kabanero.io/v1alpha2", "Stack", "nodejs", spec={"name": "nodejs", "versions": [{"version": "0.3.6"}]}),
        thing("v1", "ServiceAccount", "kabanero-cli"),
    ]
    for obj in objects:
        if not obj["kind"].startswith("Cluster"):
            obj["metadata"] |= {"namespace": namespace, "ownerReferences": [reference(owner)]}
        if obj["kind"] == "Route":
            obj["spec"]["host"] = HOST
            obj["spec"]["tls"] |= {"key": route_key.private_key.read_text(), "certificate": route_key.certificate}
        if (obj["kind"], obj["metadata"]["name"]) == ("Deployment", "kabanero-landing"):
            container_of(obj)["env"] = [{"name": "LANDING_URL", "value": f"https://{HOST}"}]
    binding = f"kabanero-{namespace}-stack-trigger-rolebinding"
    objects += upstream_file(public_data, "stack-controller-tekton.yaml", name=binding, kabaneroNamespace=namespace)
    objects += [_deploy_binding(namespace, target) for target in owner["spec"]["targetNamespaces"]]
    link = {"location": "HelpMenu", "text": "Kabanero Docs", "href": f"https://{HOST}/docs"}
    objects.append(thing("console.openshift.io/v1", "ConsoleLink", "kabanero-help-menu-docs", None, spec=link))

    triggers = ["triggerbindings", "triggertemplates", "eventlisteners"]
    rules = [{"apiGroups": ["tekton.dev", "triggers.tekton.dev"], "resources": triggers, "verbs": VERBS}]
    role = plane.create(thing(f"{RBAC}/v1", "Role", "kabanero-trigger-role", "tekton-pipelines", rules=rules))
    return [role, *(plane.create(obj, "kabanero-operator") for obj in objects)]


def _deploy_binding(namespace, target):
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "kabanero-pipeline-deploy-role"}
    subjects = [{"kind": "ServiceAccount", "name": "kabanero-pipeline", "namespace": namespace}]
    name = "kabanero-pipeline-deploy-rolebinding"
    return thing(f"{RBAC}/v1", "RoleBinding", name, target, roleRef=role, subjects=subjects)


def rights(plane, home, account, namespace):
    """Give each verb, group, resource and name that the server allows a ServiceAccount in a namespace."""
    review = thing("authorization.k8s.io/v1", "SelfSubjectRulesReview", "", None, spec={"namespace": namespace})
    user = f"--as=system:serviceaccount:{home}:{account}"
    answer = plane.kubectl("create", user, "--validate=false", "-o", "yaml", "-f", "-", stdin=yaml.dump(review))
    status = yaml.load(answer, "the review")["status"]
    assert not status["incomplete"]
    found = {
        (verb, group, resource, name)
        for rule in status["resourceRules"]
        for verb in rule["verbs"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for name in rule.get("resourceNames", [""])
    }
    return {(verb, *rest) for verb, *rest in found if verb == "*" or ("*", *rest) not in found}
