"""Joins the hooks that a chart gives only on an upgrade with the objects that it gives on an install."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from gen.charts.helm_output import INSTALL, UPGRADE, events_of
from gen.clean.helm_marks import HOOK
from gen.equality import is_same
from gen.kube.kinds import RUN_ONCE
from gen.kube.objects import Ref, with_metadata
from gen.kube.paths import with_value
from gen.model.rendered_charts import ChartObject


def with_upgrade_hooks(on_install: Sequence[ChartObject], on_upgrade: Sequence[ChartObject]) -> list[ChartObject]:
    """Return the objects of an install, with the upgrade hooks as an upgrade has them.

    A Job that differs between the two becomes two hooks. Any other object keeps the content of the install.
    """
    upgrade_hooks = {Ref.of(each.obj): each for each in on_upgrade if events_of(each.obj) & UPGRADE}
    joined = []
    for each in on_install:
        ref, events = Ref.of(each.obj), events_of(each.obj)
        later = upgrade_hooks.pop(ref, None)
        if not events or (later and is_same(each.obj, later.obj)):
            joined.append(each)
        elif ref.kind not in RUN_ONCE:
            joined.append(_on(each, events | events_of(later.obj)) if later else each)
        else:
            if events & INSTALL:
                joined.append(_on(each, events & INSTALL))
            if later:
                name = f"{ref.name}-upgrade" if events & INSTALL else ref.name
                upgrade_hooks[ref] = replace(later, obj=with_value(later.obj, ("metadata", "name"), name))
    return [*joined, *(_on(each, events_of(each.obj) & UPGRADE) for each in upgrade_hooks.values())]


def _on(hook: ChartObject, events: Collection[str]) -> ChartObject:
    return replace(hook, obj=with_metadata(hook.obj, "annotations", {HOOK: ",".join(sorted(events))}))
