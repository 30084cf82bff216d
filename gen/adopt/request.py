"""Works out which namespaces `adopt` is asked for, reads them, and checks that they could be seen."""

from collections.abc import Collection, Sequence, Set
from dataclasses import replace

from gen.adopt.selection import Request
from gen.cluster.access import View
from gen.errors import ClusterError, InputError
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Ref
from gen.kube.selectors import Selector
from gen.model import names
from gen.model.manifest import Rendering
from gen.model.snapshot import EVERYWHERE, Scope, Snapshot
from gen.model.sources import Sources
from gen.observe.observation import facts_scope


def read_request(
    sources: Sources,
    draft: Rendering,
    view: View,
    *,
    namespaces: Sequence[str],
    everything: bool,
    selector: Selector,
    refresh: bool,
) -> tuple[Request, Snapshot]:
    in_git = {ref.namespace for ref in draft.manifests if refresh and not namespaces} - {""}
    request = Request(
        None if everything else _namespaces(namespaces, in_git or {view.default_namespace or ""}), selector
    )
    snapshot = view.read(_scope(request, sources, draft, view))
    # What git has may be yet to be created.
    _check_visible(
        request, snapshot, view, may_be_missing=in_git | set(map(sources.namespace_of, sources.overlay.apps))
    )
    return request, snapshot


def _namespaces(given: Sequence[str], usual: Collection[str]) -> frozenset[str] | None:
    for namespace in given:
        if not names.is_dns_label(namespace):
            raise InputError(f"{namespace!r} is not the name of a namespace", "Give -n once for each namespace.")
    return frozenset(given or filter(None, usual)) or None


def _scope(request: Request, sources: Sources, draft: Rendering, view: View) -> Scope:
    """All of what was asked for, and whatever the lock needs of the rest."""
    needed = facts_scope(sources, draft, view)
    # A component that is installed in another namespace must not go unseen.
    is_everywhere = request.namespaces is None or sources.depends_on_facts
    return replace(
        needed,
        namespaces=None if is_everywhere else request.namespaces,
        fallback=needed.fallback | (request.namespaces or set()) if is_everywhere else frozenset(),
        whole=None,
        secret_values=needed.secret_values or sources.overlay.secrets == "sops",
        wants_child=lambda obj: needed.wants_child(obj) or sources.overlay.adopt.includes(obj),
    )


def _check_visible(request: Request, snapshot: Snapshot, view: View, may_be_missing: Set[str]) -> None:
    """Adopting nothing from a misspelt or forbidden namespace must not look like success."""
    seen = {ref.name if ref.kind == NAMESPACE else ref.namespace for ref in snapshot.objects}
    for namespace in sorted((request.namespaces or frozenset()) - seen - may_be_missing):
        if snapshot.resources is None or snapshot.knows(Ref(NAMESPACE, "", namespace)):
            raise InputError(f"{view.description} has no namespace {namespace}", "Check the name and the context.")
        if not any(kind in snapshot.resources and where == namespace for kind, where in snapshot.listed):
            raise ClusterError(
                f"{view.description} may not list anything in namespace {namespace}",
                "Check the name, or ask for `get` and `list` rights there.",
            )
    namespaced = [kind for kind, resource in (snapshot.resources or {}).items() if resource.namespaced]
    if request.namespaces is None and namespaced and not any(snapshot.covers(kind, EVERYWHERE) for kind in namespaced):
        raise ClusterError(
            f"{view.description} may not list anything across namespaces",
            "Pass -n for each namespace that you have rights in.",
        )
