"""`helm retire` and `helm secrets`: scripts for the writes that no applier makes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gen.charts.secret_mending import Writes
from gen.clean.cleaner import Cleaner
from gen.cluster.access import Access, Cluster, open_cluster
from gen.errors import InputError
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Ref
from gen.model import names
from gen.model.sources import Sources
from gen.observe.what_to_read import scope_for
from gen.render import pipeline
from gen.repo.building import parse_values
from gen.repo.chart_secrets import writes_for
from gen.repo.disk import read_text
from gen.repo.loading import load_sources
from gen.repo.project import Project
from gen.report.retire_script import retirement_script
from gen.report.secrets_script import secrets_script
from gen.report.shell import Target
from gen.review.next_sync import NextSync
from gen.review.retiring import retirements


def helm_retire(env: str, apps: Sequence[str] = (), *, access: Access = Access(), directory: Path = Path()) -> str:
    """Return a shell script that ends Helm's hold on the releases of these apps, or of all."""
    sources = load_sources(Project.find(directory).environment(env))
    rendering = pipeline.render(sources)
    rendering.raise_for_problems()
    with open_cluster(sources, access) as cluster:
        snapshot = cluster.read(replace(scope_for(sources, rendering, cluster.resources), secret_values=False))
    if not snapshot.has_managers:
        raise InputError("the dump has no managedFields", "Dump again with `kubectl get --show-managed-fields`.")
    cleaner = Cleaner.for_environment(sources, snapshot)
    sync = NextSync(sources=sources, rendering=rendering, snapshot=snapshot, cleaner=cleaner, own_apps=())
    found = retirements(sync, names.as_list(apps))
    return retirement_script(found, rendering.applier, _target(sources, access, cluster))


def helm_secrets(
    env: str, app: str, *, values: Path | None = None, access: Access = Access(), directory: Path = Path()
) -> str:
    """Return a shell script that creates the missing Secrets of an app's chart, and mends the others.

    The script holds their values. `values` names a file with those that are withheld from git.
    """
    environment = Project.find(directory).environment(env)
    if access.dump:
        raise InputError("a dump cannot show that a Secret is missing now", "Leave out --from.")
    private = parse_values(read_text(values, str(values)), str(values)) if values else {}
    sources = load_sources(environment)
    if app not in sources.charts:
        raise InputError(f"{env} has no app {app} with a chart", f"Check its name in {sources.layout.overlay}.")
    rendering = pipeline.render(sources)
    rendering.raise_for_problems()
    summary = rendering.charts.get(app)
    with open_cluster(sources, access) as cluster:
        refs = map(Ref.parse, [*summary.secrets, *summary.certificates] if summary else ())
        live = {ref: obj for ref in refs if (obj := cluster.get(ref))}
        writes = writes_for(environment, sources, rendering, app, live, private) if summary else Writes()
        namespaces = sorted({Ref.of(secret).namespace for secret in writes.creations})
        missing = [name for name in namespaces if cluster.get(Ref(NAMESPACE, "", name)) is None]
    return secrets_script(app, writes, missing, _target(sources, access, cluster))


def _target(sources: Sources, access: Access, cluster: Cluster) -> Target:
    flags = [f"--kubeconfig={access.kubeconfig.resolve()}"] if access.kubeconfig else []
    if context := access.context or sources.overlay.context:
        flags.append(f"--context={context}")
    return Target(sources.env, flags, cluster.id.uid)
