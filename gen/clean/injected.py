"""Fields that well-known controllers fill in, known by their content. That needs no managedFields."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, annotations, dig, labels
from gen.kube.paths import ABSENT, Path, get


class Injected(NamedTuple):
    path: Path
    controller: str
    has_peoples_part: bool  # in a value that the server replaces whole


class _Row(NamedTuple):
    path: Path
    controller: str
    # Given the object and the field's value, says of each entry of that whether the controller put it there.
    entries: Callable[[Obj, Any], list[bool]]


def is_generated_pull_secret(reference: Any) -> bool:
    return bool(re.search(r"-dockercfg-\w{5}$", str(dig(reference, "name"))))


def _pull_secrets(_: Obj, references: Any) -> list[bool]:
    if not isinstance(references, list):
        return []
    return [is_generated_pull_secret(reference) for reference in references]


def _selector_keys(_: Obj, selector: Any) -> list[bool]:
    return [key == "rollouts-pod-template-hash" for key in selector or ()]


def _asked_for_by(*marks: str) -> Callable[[Obj, Any], list[bool]]:
    return lambda obj, _: [any((labels(obj) | annotations(obj)).get(mark) == "true" for mark in marks)]


_SERVICE_CA = ("service.beta.openshift.io/inject-cabundle", "service.alpha.openshift.io/inject-cabundle")
_ROWS: dict[Kind, tuple[_Row, ...]] = {
    kinds.SERVICE: (_Row(("spec", "selector"), "Argo Rollouts", _selector_keys),),
    kinds.SERVICE_ACCOUNT: (_Row(("imagePullSecrets",), "OpenShift", _pull_secrets),),
    kinds.CONFIG_MAP: (
        _Row(("data", "service-ca.crt"), "OpenShift", _asked_for_by(*_SERVICE_CA)),
        _Row(("data", "ca-bundle.crt"), "OpenShift", _asked_for_by("config.openshift.io/inject-trusted-cabundle")),
    ),
}


def injected_fields(obj: Obj) -> Iterator[Injected]:
    for row in _ROWS.get(Kind.of(obj), ()):
        value = get(obj, row.path)
        entries = [] if value is ABSENT else row.entries(obj, value)
        if any(entries):
            yield Injected(row.path, row.controller, has_peoples_part=not all(entries))
