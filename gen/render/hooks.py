"""Turns a chart's hooks into ordinary objects, so that each runs once.

An applier cannot tell an install from an upgrade or from a repeated sync. So a hook is rendered only when it is due,
and a Job's name ends in a digest of its content and the chart's version. A Job that is there is not run again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gen.charts.helm_output import INSTALL, UPGRADE, events_of
from gen.clean.helm_marks import HOOK
from gen.kube.kinds import RUN_ONCE
from gen.kube.objects import Obj, Ref, annotations, with_metadata
from gen.kube.paths import with_value, without
from gen.model import names
from gen.model.decisions import ReleaseState
from gen.model.documents import digest_of
from gen.model.manifest import Manifest
from gen.model.rendered_charts import Stage
from gen.model.sources import Sources

_LONGEST_NAME = 63  # of a Job, which becomes a label of its Pods
_SUFFIX_LENGTH = 8


@dataclass(frozen=True)
class Hook:
    manifest: Manifest  # under the chart's name for it
    events: frozenset[str]
    digest: str
    stages: tuple[Stage, ...]  # a Job may run both before and after the app's other objects

    @property
    def ref(self) -> Ref:
        return self.manifest.ref

    @property
    def runs(self) -> bool:
        return self.ref.kind in RUN_ONCE


@dataclass(frozen=True)
class Arranged:
    manifests: list[Manifest] = field(default_factory=list)
    hooks: dict[str, list[Hook]] = field(default_factory=dict)  # by app, whether or not they are due


def is_hook(manifest: Manifest) -> bool:
    return manifest.from_chart is not None and bool(events_of(manifest.obj))


def arrange_hooks(sources: Sources, manifests: Sequence[Manifest]) -> Arranged:
    """Replace the hooks among these manifests by the objects for those that are due."""
    arranged = Arranged()
    by_app: dict[str, list[Manifest]] = defaultdict(list)
    for manifest in manifests:
        if not is_hook(manifest):
            arranged.manifests.append(manifest)
        elif sources.overlay.charts[manifest.app].hooks:
            by_app[manifest.app].append(manifest)
    for app, own in by_app.items():
        version = sources.charts[app].version
        arranged.hooks[app] = _in_order(own, version)
        state = sources.decisions.releases.get(sources.release_key(app))
        if state is None:
            state = replace(
                state_before_install(arranged.hooks[app], version), runs_install_hooks=_is_new(sources, app)
            )
        arranged.manifests.extend(_due_objects(arranged.hooks[app], state, version))
    return arranged


def pending_installs(sources: Sources, hooks: Mapping[str, Sequence[Hook]]) -> Iterator[str]:
    """Yield a line for each app with Jobs among its hooks that has not been seen installed."""
    for app, own in hooks.items():
        state = sources.decisions.releases.get(sources.release_key(app), ReleaseState())
        if not state.is_installed and any(hook.runs for hook in own):
            yield (
                f"App {app} has hooks. Run `gitops-gen observe {sources.env}` after its first sync: "
                "until then, a change to its values counts as a part of the install."
            )


def _is_new(sources: Sources, app: str) -> bool:
    """Say whether an app of which nothing is noted is new. Release 0.1.0 noted nothing, and saved no capabilities."""
    could_be_from_old_release = sources.lock is not None and sources.capabilities is None
    return not could_be_from_old_release or sources.overlay.charts[app].name is not None


def state_before_install(hooks: Sequence[Hook], version: str) -> ReleaseState:
    dormant = {hook.ref.key: hook.digest for hook in hooks if hook.runs or not hook.events & INSTALL}
    return ReleaseState(first_version=version, dormant_hooks=dormant, runs_install_hooks=True)


def _in_order(manifests: Sequence[Manifest], version: str) -> list[Hook]:
    """Give each hook its stages. Like Helm, go by weight and then by name, and finish one Job before the next."""
    hooks = []
    jobs_so_far: Counter[tuple[bool, int]] = Counter()
    for manifest in sorted(manifests, key=lambda each: (each.ref.name, each.ref)):
        events, weight = events_of(manifest.obj), _weight_of(manifest.obj)
        phases = sorted({event.startswith("post-") for event in events})
        stages = [Stage(phases[0], weight)]
        if manifest.ref.kind in RUN_ONCE:
            stages = [Stage(is_after, weight, jobs_so_far[is_after, weight]) for is_after in phases]
            jobs_so_far.update((is_after, weight) for is_after in phases)
        digest = digest_of({"version": version, "object": manifest.obj})
        hooks.append(Hook(manifest, events, digest, tuple(stages)))
    return hooks


def _weight_of(obj: Obj) -> int:
    try:
        return int(annotations(obj).get(f"{HOOK}-weight", "0"))
    except ValueError:
        return 0  # as Helm has it


def _due_objects(hooks: Sequence[Hook], state: ReleaseState, version: str) -> Iterator[Manifest]:
    due = [_due_events(hook, state, version) for hook in hooks]
    running = {
        event.partition("-")[2] for hook, events in zip(hooks, due, strict=True) if hook.runs for event in events
    }
    for hook, events in zip(hooks, due, strict=True):
        if hook.runs:
            for stage in hook.stages:
                for event in sorted(event for event in events if event.startswith(stage.phase)):
                    yield _as_ordinary(hook, stage, event)
            continue
        # A Job may need any of the other hooks. And once one is there, the app may need it for good.
        serves_a_job = any(event.partition("-")[2] in running for event in hook.events)
        if events or serves_a_job or hook.ref.key not in state.dormant_hooks:
            yield _as_ordinary(hook, hook.stages[0], ",".join(sorted(hook.events)))


def _due_events(hook: Hook, state: ReleaseState, version: str) -> frozenset[str]:
    has_changed = state.is_installed and state.dormant_hooks.get(hook.ref.key) != hook.digest
    if version != state.first_version or has_changed:
        return hook.events & UPGRADE
    return hook.events & INSTALL if state.runs_install_hooks else frozenset()


def _as_ordinary(hook: Hook, stage: Stage, events: str) -> Manifest:
    obj = hook.manifest.obj
    for key in annotations(obj):
        if key.startswith(HOOK):
            obj = without(obj, ("metadata", "annotations", key))
    if hook.runs:
        obj = without(obj, ("spec", "ttlSecondsAfterFinished"))  # or the applier would create it again
        obj = with_value(obj, ("metadata", "name"), job_name(hook, stage))
    obj = with_metadata(obj, "annotations", {names.HOOK_ANNOTATION: events})
    return hook.manifest.after_edit(obj, names.TOOL_NAME)._replace(stage=stage)


def job_name(hook: Hook, stage: Stage) -> str:
    suffix = digest_of({stage.phase: hook.digest})[:_SUFFIX_LENGTH]
    return f"{hook.ref.name[: _LONGEST_NAME - _SUFFIX_LENGTH - 1].rstrip('-.')}-{suffix}"
