"""The tools, other than kubectl, Helm and the appliers, with which people deploy. Each keeps a hold on its objects."""

import re
from typing import NamedTuple

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, annotations, labels

# The default of Kubernetes' Python client, so Ansible sends it and so do scripts and some operators.
PYTHON_CLIENT = re.compile(r"OpenAPI-Generator|Swagger-Codegen")
KAPP_ORIGINAL = "kapp.k14s.io/original"
# kapp deletes whatever has these labels, and takes them off when it lets go. Git must not put them back.
KAPP_LABELS = ("kapp.k14s.io/app", "kapp.k14s.io/association")


class Tool(NamedTuple):
    name: str
    managers: re.Pattern[str]
    marks: tuple[str, ...]  # the keys of labels or annotations that it leaves
    letting_go: str  # how to make it forget an object without deleting that


TOOLS = (
    Tool(
        "Terraform",
        # The provider's typed resources, its `kubernetes_manifest`, and the program's name, as for `helm_release`.
        re.compile(r"HashiCorp|Terraform|terraform-provider-.*"),
        (),
        "Run `terraform state rm ADDRESS`, then remove the resource from the code. Removing it first deletes it.",
    ),
    Tool(
        "Pulumi",
        # Server-side apply adds a random suffix.
        re.compile(r"pulumi-kubernetes(-.*)?|pulumi-resource-kubernetes(\.exe)?"),
        ("pulumi.com/autonamed",),
        "Run `pulumi state delete URN`, then remove the resource from the program. Removing it first deletes it.",
    ),
    Tool(
        "Ansible (or another Python client)",
        re.compile(rf"{PYTHON_CLIENT.pattern}|[Aa]nsible"),
        (),
        "Remove the task from the playbook. Do not set `state: absent`, which deletes the object.",
    ),
    Tool(
        "kapp",
        re.compile(r"kapp(\.exe)?"),
        ("kapp.k14s.io/identity",),
        "Deploy once with the annotation `kapp.k14s.io/delete-strategy: orphan`, then remove it from kapp's files.",
    ),
    Tool(
        "skaffold",
        # It mostly runs kubectl or helm, so its label is the surer sign.
        re.compile(r"skaffold(\.exe)?"),
        ("skaffold.dev/run-id",),
        "Remove it from skaffold.yaml. Do not run `skaffold delete` or `skaffold dev` before that: both delete it.",
    ),
)

# The labels of the objects in which a tool stores its own state.
_RECORD_LABELS = {
    kinds.CONFIG_MAP: {"kapp.k14s.io/is-app": "kapp", "kapp.k14s.io/is-app-change": "kapp"},
    kinds.SECRET: {"tfstate": "Terraform"},
}


def is_tool(manager_name: str) -> bool:
    return any(tool.managers.fullmatch(manager_name) for tool in TOOLS)


def tools_of(live: Obj, author_names: set[str]) -> list[Tool]:
    """Return the tools that deploy an object, given the names of the managers that count as its authors."""
    keys = labels(live).keys() | annotations(live).keys()
    return [
        tool for tool in TOOLS if not keys.isdisjoint(tool.marks) or any(map(tool.managers.fullmatch, author_names))
    ]


def record_of(live: Obj) -> str | None:
    """Return the name of the tool whose state this object holds, if it holds any."""
    for label, tool in _RECORD_LABELS.get(Kind.of(live), {}).items():
        if label in labels(live):
            return tool
    return None
