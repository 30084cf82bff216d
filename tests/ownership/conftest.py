from dataclasses import dataclass

import pytest

from gen import yaml
from gen.kube.objects import owner_references
from lab.controlplane import ControlPlane
from lab.processes import wait_for
from tests.oracle import changes
from tests.support import Project, config_map, custom_kind, deployment, thing
from tests.vendors.files import add_release

OLD = {"apiVersion": "operator.knative.dev/v1alpha1", "kind": "Eventing"}
NEW = {"apiVersion": "operator.knative.dev/v1beta1", "kind": "KnativeEventing"}
SETTINGS = {"config": {"logging": {"level": "debug"}}}


@pytest.fixture(scope="session")
def knative_crds(public_crd):
    # The old kind is always our own. Its real CRD is apiextensions.k8s.io/v1beta1, which servers refuse since 1.22,
    # and it has no schema for `spec` either.
    old = custom_kind("operator.knative.dev", OLD["kind"], version="v1alpha1")
    new = public_crd("knativeeventing", custom_kind("operator.knative.dev", NEW["kind"], version="v1beta1"))
    # No operator runs here to serve the conversion webhook, and there is only one version.
    new["spec"].pop("conversion", None)
    return [old, new]


def install_kinds(plane, crds):
    for crd in crds:
        plane.await_established(plane.apply(crd, "lab"))
    plane.restart_controllers()


@pytest.fixture(scope="session")
def collected(cluster, knative_crds):
    """A garbage collector that did not know the kinds would hide any mistake."""
    install_kinds(cluster, knative_crds)
    for kind in (OLD, NEW):
        owner = cluster.create(thing(kind["apiVersion"], kind["kind"], "canary", "default"))
        cluster.create(config_map(kind["kind"].lower(), "default", {"ownerReferences": [reference(owner)]}))
        cluster.request("DELETE", cluster.path_of(owner))
    wait_for(
        lambda: not any(cluster.get(config_map(kind["kind"].lower(), "default")) for kind in (OLD, NEW)),
        "the collector",
    )


def reference(owner, controller=True):
    identity = {key: owner[key] for key in ("apiVersion", "kind")} | {
        key: owner["metadata"][key] for key in ("name", "uid")
    }
    return identity | {"controller": controller, "blockOwnerDeletion": True}


@dataclass
class Eventing:
    """Knative 0.11 as its operator left it, and a project that is to hand it over."""

    plane: ControlPlane
    namespace: str
    project: Project

    def install(self, controller=True, manager="eventing-operator"):
        self.old = self.plane.create(thing(OLD["apiVersion"], OLD["kind"], "eventing", self.namespace, spec=SETTINGS))
        self.new = thing(NEW["apiVersion"], NEW["kind"], "eventing", self.namespace)
        owned = {"ownerReferences": [reference(self.old, controller)]}
        labelled = {"labels": {"eventing.knative.dev/release": "v0.11.0"}}
        release = [
            thing("v1", "Namespace", self.namespace, None),
            deployment("eventing-controller", self.namespace, labelled),
            config_map("config-logging", self.namespace),
        ]
        add_release(self.project, "knative-eventing", "0.11.0", release)
        objects = [
            deployment("eventing-controller", self.namespace, owned | labelled),
            config_map("config-logging", self.namespace, owned),
            config_map("extra", self.namespace, owned),
        ]
        self.dependents = [self.plane.create(obj, manager) for obj in objects]
        self.project.run("init", "prod", "--template", "knative-eventing")
        self.project.configure(
            applier={"prune": True},
            apps={self.namespace: {"template": "knative-eventing", "namespace": self.namespace}},
        )
        return self.project.run("adopt", "prod", "-n", self.namespace).stdout

    def configure(self, **settings):
        path = "overlays/prod/overlay.yaml"
        app = yaml.load(self.project.read(path), path)["apps"][self.namespace]
        self.project.configure(apps={self.namespace: app | settings})

    def observe(self):
        return self.project.run("observe", "prod").stdout

    def advance(self, steps):
        report = ""
        for _ in range(steps):
            self.project.sync()
            report = self.observe()
        return report

    def owners(self):
        """What the dependents refer to, which must be the same for all."""
        [found] = {
            tuple(sorted((each["kind"], each["controller"]) for each in owner_references(self.plane.get(obj))))
            for obj in self.dependents
        }
        return dict(found)

    def collect(self):
        """Returns once the collector has dealt with all that came before."""
        canary = config_map("canary", self.namespace, {"ownerReferences": [reference(self.old) | {"uid": "0"}]})
        self.plane.create(canary)
        wait_for(lambda: not self.plane.get(canary), "the collector")

    def is_intact(self):
        self.collect()
        for obj in self.dependents:
            live = self.plane.get(obj)
            if not live or live["metadata"]["uid"] != obj["metadata"]["uid"]:
                return False
            if changes(obj.get("spec"), live.get("spec")):
                return False
        return True


@pytest.fixture
def eventing(cluster, namespace, project, collected):
    return Eventing(cluster, namespace, project)
