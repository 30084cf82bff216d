"""Turns a rendered chart into manifests, and sums up what of it is not in the output."""

from collections.abc import Iterable, Iterator, Mapping

from gen.charts.placeholders import WITHHELD_ADVICE
from gen.errors import InputError
from gen.kube.controllers import makers_among
from gen.kube.objects import Ref
from gen.kube.paths import get, parse_path, with_value
from gen.model import reasons
from gen.model.chart_summary import ChartSummary, SecretSummary
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.reasons import Reason
from gen.model.rendered_charts import MADE_UP_ADVICE
from gen.model.sources import Sources


def chart_manifests(sources: Sources, app: str) -> list[Manifest]:
    """Return all of a chart's objects: its hooks too, and those that will be left out."""
    chart, namespace = sources.charts[app], sources.namespace_of(app)
    origin = Origin(OriginKind.BUILT, chart.path)
    manifests = [
        Manifest.of(app, origin, each.obj)._replace(default_namespace=namespace, from_chart=each)
        for each in chart.objects
    ]
    if sources.overlay.charts[app].create_namespace:
        obj = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
        manifests.append(Manifest.of(app, Origin(OriginKind.BUILT, sources.layout.overlay), obj))
    return manifests


def with_pinned_fields(sources: Sources, manifest: Manifest) -> Manifest:
    """Give checksums and timestamps their live values, for as long as the chart gives what it gave at adoption."""
    obj = manifest.obj
    for text, pin in sources.decisions.pinned_fields.get(manifest.ref.key, {}).items():
        path = parse_path(text)
        if get(obj, path) == pin.rendered:
            obj = with_value(obj, path, pin.live)
    return manifest.after_edit(obj, sources.layout.decisions)


def summaries(
    sources: Sources, manifests: Mapping[Ref, Manifest], left_out: Mapping[Ref, Manifest]
) -> dict[str, ChartSummary]:
    """Return the summary of each app whose chart has something to sum up."""
    if not sources.charts:
        return {}
    in_git = manifests.keys() | makers_among(manifest.obj for manifest in manifests.values()).keys()
    found = {}
    for app, chart in sources.charts.items():
        secrets = {
            ref.key: SecretSummary(
                keys=each.from_chart.secret_keys,
                is_in_git=ref in in_git,
                needs_withheld_values=each.from_chart.needs_withheld_values,
            )
            for ref, each in sorted(left_out.items())
            if each.app == app and each.from_chart and each.from_chart.secret_keys is not None
        }
        certificates = {
            ref.key: each.from_chart.certificates
            for ref, each in sorted(manifests.items())
            if each.app == app and each.from_chart and each.from_chart.certificates
        }
        if secrets or certificates or sources.overlay.charts[app].name:
            found[app] = ChartSummary(
                chart=chart.name,
                chart_version=chart.version,
                release=sources.release_key(app),
                secrets=secrets,
                certificates=certificates,
            )
    return found


def warnings_about_charts(sources: Sources) -> Iterator[str]:
    if sources.charts and sources.capabilities is None:
        yield (
            "charts are rendered with Helm's own guess at the cluster's version and APIs. "
            f"`gitops-gen observe {sources.env}` saves the real ones."
        )
    for app, chart in sources.charts.items():
        if chart.lacks_upgrade_hooks and sources.overlay.charts[app].hooks:
            yield f"the chart of app {app} fails as an upgrade, so the hooks that it has only then will not run"


def why_private(manifest: Manifest) -> Reason | None:
    """Return why git cannot have a chart's object that is no Secret, or None."""
    if manifest.from_chart and manifest.from_chart.withheld_field:
        detail, advice = f"{manifest.from_chart.withheld_field} would show a withheld value", WITHHELD_ADVICE
    elif manifest.from_chart and manifest.from_chart.random_data:
        detail, advice = f"{manifest.from_chart.random_data[0]} is made up anew each time", MADE_UP_ADVICE
    else:
        return None
    return Reason(reasons.CREDENTIAL, detail, remedy=(advice,))


def private_object_problems(left_out: Iterable[Manifest]) -> Iterator[InputError]:
    """Yield a problem for each object that git cannot have. Dropping it unasked could get it pruned."""
    for manifest in left_out:
        if reason := why_private(manifest):
            yield InputError(
                f"app {manifest.app}, {manifest.ref}: {reason.detail}",
                " ".join([*reason.remedy, "To leave the object out, give it a patch with `$patch: delete`."]),
            )
