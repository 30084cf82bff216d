"""Fits a template's object to the live objects that stand for its components: their names, selectors and containers."""

from collections.abc import Callable, Mapping, Sequence

from gen.equality import is_same
from gen.kube import kinds
from gen.kube.images import Image
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import ABSENT, Path, find, get, with_value
from gen.kube.references import containers, references_in
from gen.model.lock import Installed

NewValues = dict[Path, object]


def fit_object(obj: Obj, template_objects: Sequence[Obj], installed: Mapping[Ref, Installed]) -> Obj:
    """Return `obj` fitted. `installed` has the live objects, each under the name that the template gives it."""
    ref = Ref.of(obj)
    live = installed.get(ref)
    neighbours = [other for other in template_objects if Ref.of(other).namespace == ref.namespace]
    changes: NewValues = {path: installed[target].name for path, target in references_in(obj) if target in installed}
    if live:
        changes["metadata", "name"] = live.name
        changes |= _container_names(obj, live.containers)
    else:
        changes |= _pod_selector(obj, neighbours, installed)
    changes |= _pod_labels(obj, neighbours, installed)
    if live and live.selector:
        changes["spec", "selector"] = live.selector
    for path, value in changes.items():
        if not is_same(get(obj, path), value):
            obj = with_value(obj, path, value)
    return obj


def _pod_labels_path(workload: Obj) -> Path | None:
    template = kinds.POD_TEMPLATES.get(Kind.of(workload))
    return None if template is None else (*template, "metadata", "labels")


def _selects(selecting: Obj, workload: Obj) -> bool:
    selector_path = kinds.POD_SELECTORS.get(Kind.of(selecting))
    labels_path = _pod_labels_path(workload)
    if selector_path is None or labels_path is None:
        return False
    wanted = get(selecting, selector_path)
    present = get(workload, labels_path)
    return bool(wanted) and isinstance(wanted, dict) and isinstance(present, dict) and wanted.items() <= present.items()


def _pod_selector(obj: Obj, neighbours: Sequence[Obj], installed: Mapping[Ref, Installed]) -> NewValues:
    """Make a Service, or the like, that we install select the pods that are there, and only those."""
    selected = [workload for workload in neighbours if _selects(obj, workload)]
    if len(selected) != 1 or Ref.of(selected[0]) not in installed:
        return {}
    live = installed[Ref.of(selected[0])]
    path = kinds.POD_SELECTORS[Kind.of(obj)]
    if get(obj, path).items() <= live.pod_labels.items():
        return {}
    template_selector = dig(selected[0], "spec", "selector", "matchLabels") or {}
    still_true = dict(sorted(template_selector.items() & live.pod_labels.items()))
    return {path: (dig(live.selector, "matchLabels") or {}) | still_true}


def _pod_labels(obj: Obj, neighbours: Sequence[Obj], installed: Mapping[Ref, Installed]) -> NewValues:
    """Make a workload's pods meet its live selector, and that of each live Service that the template points at them."""
    path = _pod_labels_path(obj)
    if path is None or get(obj, path) in (ABSENT, None):
        return {}
    needed: Obj = {}
    for other in neighbours:
        if Kind.of(other) == kinds.SERVICE and Ref.of(other) in installed and _selects(other, obj):
            needed |= installed[Ref.of(other)].selector or {}

    if live := installed.get(Ref.of(obj)):
        keys = {dig(expression, "key") for _, expression in find(live.selector, "matchExpressions[]")}
        needed |= {key: value for key, value in live.pod_labels.items() if key in keys}
        return {path: get(obj, path) | needed | (dig(live.selector, "matchLabels") or {})}

    changes: NewValues = {path: get(obj, path) | needed}
    own_selector = dig(obj, "spec", "selector", "matchLabels") or {}
    if clashing := needed.keys() & own_selector.keys():  # its selector is not live yet, so it can give way
        changes["spec", "selector", "matchLabels"] = own_selector | {key: needed[key] for key in clashing}
    return changes


def _container_names(obj: Obj, live_images: Mapping[str, str]) -> NewValues:
    """Pair the template's containers with the live ones, whose images are given by name, and take their names."""
    waiting = {path: container for path, container in containers(obj) if "containers" in path}
    free = dict(live_images)
    # From the surest test to the least sure. Each gets a container of the template, and a live one's name and image.
    tests: tuple[Callable[[Obj, str, str], bool], ...] = (
        lambda container, name, _: str(container.get("name")) == name,
        lambda container, _, image: Image.parse(str(container.get("image"))).base == image,
        lambda container, name, _: name.endswith(str(container.get("name")).rpartition("-")[2]),
        lambda *_: len(waiting) == 1,
    )
    changes: NewValues = {}
    for is_pair in tests:
        for path, container in list(waiting.items()):
            candidates = [name for name, image in free.items() if is_pair(container, name, image)]
            if len(candidates) == 1:
                changes[(*path, "name")] = candidates[0]
                del waiting[path]
                del free[candidates[0]]
    return changes
