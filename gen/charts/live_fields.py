"""Works out the patch that turns a chart's or a vendor's object into the live one, with only people's changes."""

from typing import NamedTuple

from gen.apiserver.normal_forms import as_authored, as_stored
from gen.charts.checksums import is_checksum
from gen.clean.helm_marks import HOOK, MANAGED_BY_LABEL
from gen.equality import is_same
from gen.kube.differences import differences
from gen.kube.kinds import CA_BUNDLES, SERVICE
from gen.kube.merge import copy_field
from gen.kube.objects import Kind, Obj, annotations, labels, with_metadata
from gen.kube.paths import ABSENT, find, format_path, get, with_value, without
from gen.kube.strategic_merge import apply_patch, patch_between
from gen.model.decisions import PinnedField
from gen.model.rendered_charts import ChartObject

_ALLOCATED = ("clusterIP", "nodePort", "healthCheckNodePort")


class Versions(NamedTuple):
    rendered: Obj  # by the chart, or the release file
    known: Obj  # that without the fields which its kind does not have
    wanted: Obj  # the adopted file, or else `cleaned`
    live: Obj
    cleaned: Obj  # the live object, as adoption would write it


def patch_and_pins(versions: Versions, about: ChartObject, schema: Obj | None) -> tuple[Obj, dict[str, PinnedField]]:
    """Return the patch, and the fields to pin.

    A patch would hold a checksum for ever, so that no later change restarted the pods. A pin ends with that change.
    """
    rendered = versions.known
    wanted = _with_what_cleaning_removed(versions)
    for path in about.made_up_fields:
        wanted = without(wanted, path)
    pins = {}
    for path, from_chart, value in differences(Kind.of(rendered), rendered, wanted):
        if not (isinstance(from_chart, str) and isinstance(value, str)):
            continue
        # Helm 3 and Helm 4 differ in the line break that ends a template's last text.
        is_the_same_text = from_chart.rstrip("\n") == value.rstrip("\n")
        if format_path(path) in about.timestamps or is_checksum(path, from_chart) or is_the_same_text:
            pins[format_path(path)] = PinnedField(rendered=from_chart, live=value)
            wanted = with_value(wanted, path, from_chart)
    return _patch_to(wanted, versions, schema), pins


def patch_of_peoples_changes(versions: Versions, schema: Obj | None) -> Obj:
    """Return the patch for a source that makes up no fields, such as a release file."""
    return _patch_to(_with_what_cleaning_removed(versions), versions, schema)


def _patch_to(wanted: Obj, versions: Versions, schema: Obj | None) -> Obj:
    patched = _patched(versions.known, _without_allocated(wanted, versions.known), versions.live, schema)
    patched = _without_filled_bundles(patched, versions.live)
    return patch_between(Kind.of(versions.known), versions.rendered, patched)


def _without_filled_bundles(obj: Obj, live: Obj) -> Obj:
    """Remove each CA bundle that the chart leaves empty and a controller has filled. A sync would empty it again."""
    if pattern := CA_BUNDLES.get(Kind.of(obj)):
        for path, value in find(obj, pattern):
            if not value and get(live, path) not in (ABSENT, None, ""):
                obj = without(obj, path)
    return obj


def _with_what_cleaning_removed(versions: Versions) -> Obj:
    """Put back the marks and the defaults that the chart gives too. People have not removed those."""
    _, rendered, wanted, live, cleaned = versions
    for path, from_chart, value in differences(Kind.of(rendered), rendered, cleaned):
        is_helms_label = path == ("metadata", "labels", MANAGED_BY_LABEL) and MANAGED_BY_LABEL in labels(live)
        is_still_live = is_helms_label or is_same(from_chart, get(live, path))
        has_its_place = (
            path[:-1] in (("metadata", "labels"), ("metadata", "annotations")) or get(wanted, path[:-1]) is not ABSENT
        )
        if value is ABSENT and is_still_live and has_its_place and get(wanted, path) is ABSENT:
            wanted = copy_field(wanted, live, path)
    hook_marks = {key: value for key, value in annotations(rendered).items() if key.startswith(HOOK)}
    return with_metadata(wanted, "annotations", hook_marks)


def _without_allocated(wanted: Obj, rendered: Obj) -> Obj:
    """Remove the addresses and ports that the chart leaves empty. Helm 4 owns what the server then fills in."""
    if Kind.of(rendered) != SERVICE:
        return wanted
    for path, from_chart, _ in differences(SERVICE, rendered, wanted):
        if path[-1] in _ALLOCATED and from_chart in (None, "", 0) and get(wanted, path) != "None":
            wanted = without(wanted, path)
    return wanted


def _patched(rendered: Obj, wanted: Obj, live: Obj, schema: Obj | None) -> Obj:
    """Return the chart's object with the fewest changes that make it mean the same as `wanted`."""
    kind = Kind.of(rendered)
    shortest = patch_between(kind, as_authored(rendered, schema), as_authored(wanted, schema))
    if not shortest:
        return rendered
    patched: Obj = apply_patch(kind, rendered, shortest)
    stored, stored_from_chart = as_stored(wanted, schema), as_stored(rendered, schema)
    for path, from_chart, value in differences(kind, rendered, patched):
        default = get(stored, path)
        if from_chart is ABSENT and is_same(value, get(stored_from_chart, path)):  # the server added it
            patched = copy_field(patched, rendered, path)
        elif value is ABSENT and isinstance(default, str | int) and is_same(default, get(live, path)):
            patched = copy_field(patched, stored, path)  # `replicas: 1` reads better than `replicas: null`
    # One default can hang on another field, as a pull policy does on the tag.
    for path, _, value in differences(kind, as_stored(patched, schema), stored):
        if isinstance(value, str | int):
            patched = copy_field(patched, stored, path)
    return patched
