"""The steps of `factor`, and the proof that they change nothing in any environment's output."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from gen import progress
from gen.errors import InputError
from gen.fleet.common_settings import share_settings
from gen.fleet.common_values import share_values
from gen.fleet.counterparts import AppGroup, pair_environments
from gen.fleet.draft import Draft
from gen.fleet.sharing_apps import share_app
from gen.kube.differences import differences
from gen.kube.objects import Ref
from gen.kube.paths import format_path
from gen.model.documents import digest_of
from gen.model.fleet_results import Factored, FactoredApp
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.render.gathering import gather_app


def factor_fleet(
    draft: Draft, renderings: Mapping[str, Rendering], envs: Sequence[str], apps: Sequence[str]
) -> Factored:
    """Factor these environments into the draft. That has the project's other environments too."""
    fleet = pair_environments([(draft.sources[env], each) for env, each in renderings.items()], apps)
    done: list[FactoredApp] = []
    left = []
    changed_templates: set[str] = set()
    for group in progress.counted("Factoring", fleet.groups):
        templates = {app.shared_template for app in group.apps.values() if app.shared_template}
        if templates & changed_templates:
            left.append(f"app {group.name}: another app has just changed its template. Run `factor` again.")
            continue
        results = [each for each in (share_app(draft, group, envs), share_values(draft, group, envs)) if each]
        if results:
            changed_templates |= templates
            done += results
        elif reason := _why_left(group, envs):
            left.append(reason)
    settings = [] if apps else share_settings(draft, envs)
    return Factored(
        envs=tuple(envs),
        apps=tuple(done),
        common_settings=tuple(settings),
        left=tuple(left),
        doubts=tuple(fleet.doubts),
        changed=(),
    )


def _why_left(group: AppGroup, envs: Collection[str]) -> str | None:
    adopted = [
        app
        for env, app in group.apps.items()
        if env in envs and app.manifests and all(manifest.is_adopted for manifest in app.manifests)
    ]
    if not adopted:
        return None
    if len(group.apps) == 1:
        cause = "no other environment has it"
    elif len(adopted) == 1 and not group.apps.keys() <= set(envs):
        cause = f"name {min(group.apps.keys() - set(envs))} too, which also has it"
    else:
        cause = "it has no adopted object in common with another"
    return f"{', '.join(app.label for app in adopted)}: {cause}"


def without_replaced_files(sources: Sources) -> Sources:
    """Leave out the adopted objects that a template of `factor` gives too, as after a run that was cut off."""
    apps = {document.app for document in sources.adopted} & sources.overlay.apps.keys()
    given = {(app, each.ref) for app in apps if sources.spec_of(app).as_adopted for each in gather_app(sources, app)}
    return replace(
        sources, adopted=tuple(each for each in sources.adopted if (each.app, Ref.of(each.obj)) not in given)
    )


def prove_same(before: Rendering, after: Rendering) -> None:
    """Raise an error unless both renderings give the very same files."""
    if difference := _first_difference(before, after):
        raise failed_proof(before.env, difference)


def failed_proof(env: str, cause: str) -> InputError:
    return InputError(
        f"nothing was changed, since {env} would no longer render the same: {cause}",
        "Factor the other apps with --app. If you cannot see the cause, please report it.",
    )


def _first_difference(before: Rendering, after: Rendering) -> str | None:
    if after.problems:
        return after.problems[0].problem
    if before.apps != after.apps:
        return f"it would gain or lose app {min(set(before.apps) ^ set(after.apps))}"
    for old, new in ((before.manifests, after.manifests), (before.left_out, after.left_out)):
        for ref in sorted(old.keys() | new.keys()):
            if ref not in old or ref not in new or old[ref].app != new[ref].app:
                return f"{ref} would come, go or change its app"
            if digest_of(old[ref].obj) != digest_of(new[ref].obj):
                paths = [each.path for each in differences(ref.kind, old[ref].unmarked, new[ref].unmarked)]
                return f"{ref} of app {old[ref].app} would differ{f' in {format_path(paths[0])}' if paths else ''}"
    if before.sync != after.sync or before.charts != after.charts:
        return "the applier's own objects or a chart's Secrets would differ"
    return None
