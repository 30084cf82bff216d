"""`adopt`: write what people made in a cluster to git, then render it."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from gen import secrets
from gen.adopt import adoption, notes, releases, secret_notes
from gen.adopt.adoption import Choice
from gen.adopt.needed_secrets import missing_secrets
from gen.adopt.refresh import Refreshed
from gen.adopt.request import Options, check_visible, scope_for_request
from gen.charts.release_records import Records
from gen.cluster.access import Access, Cluster, open_cluster
from gen.cluster.helm_records import read_records
from gen.model import names
from gen.model.changes import Review
from gen.model.rendering import Rendering
from gen.model.results import Adopted
from gen.model.sources import Sources
from gen.observe.facts import move_to_cluster
from gen.observe.other_managers import held_fields
from gen.observe.schemas_in_use import observe_schemas, schemas_needed
from gen.render import pipeline
from gen.repo import adopted_files, files
from gen.repo.building import build_for_cluster
from gen.repo.held_files import held_changes
from gen.repo.loading import load_sources
from gen.repo.new_steps import start_steps
from gen.repo.past_apps import apps_ever_rendered
from gen.repo.project import Environment, Project
from gen.repo.recovering import recover_releases
from gen.repo.saving import prepare_output, state_changes
from gen.review.next_sync import NextSync, departed_apps, predict


def adopt(
    env: str,
    *,
    namespaces: Sequence[str] = (),
    all_namespaces: bool = False,
    selector: str = "",
    refresh: bool = False,
    restore: Sequence[str] = (),
    charts: bool = False,
    helm_repos: Sequence[str] = (),
    managed_by: Sequence[str] = (),
    new_cluster: bool = False,
    dry_run: bool = False,
    ask_server: bool = False,
    access: Access = Access(),
    directory: Path = Path(),
) -> Adopted:
    """Adopt what is not in git yet. With no namespace given, that is the context's, or all of a dump.

    With `refresh`, also merge live changes into what is in git. That defaults to the namespaces that are there.
    With `charts`, adopt Helm's releases as charts and values. `helm_repos` are searched before the user's own.
    `managed_by` names sync objects, such as `Application/shop`, whose objects are taken too.
    With `ask_server`, the API server checks each object of the verdict in a dry run.
    """
    options = Options(
        names.as_list(namespaces),
        all_namespaces,
        selector,
        refresh,
        names.as_list(restore),
        charts,
        names.as_list(helm_repos),
        names.as_list(managed_by),
    )
    request = options.parse()
    environment = Project.find(directory).environment(env)
    project = environment.project
    with nullcontext() if dry_run else files.exclusive(project.root):
        before = load_sources(environment, will_replace_lock=True, with_charts=False)
        with open_cluster(before, access, new_cluster=new_cluster, may_dry_run=ask_server) as cluster:
            before = build_for_cluster(environment, before, cluster.capabilities(before.capabilities))
            before, rendering = start_steps(environment, before, pipeline.render(before))
            request = options.add_default_namespaces(request, rendering, cluster.default_namespace)
            records = read_records(cluster, request.namespaces) if charts else Records()
            scope = scope_for_request(request, before, rendering, cluster.resources)
            snapshot = cluster.read(releases.widen_scope(scope, records))
            check_visible(request, before, snapshot, cluster.description)
            if new_cluster:
                before = move_to_cluster(before, cluster.id)

            passwords = releases.passwords_in(records, before, snapshot)
            wanted = releases.peoples_releases(before, snapshot, request)
            records = releases.records_to_recover(wanted if charts else (), records, snapshot)
            recovery = recover_releases(environment, before, snapshot, records, request.helm_repos)
            kinds = releases.builtin_kinds_in(recovery)
            before = releases.with_schemas(before, kinds, cluster.openapi(kinds))
            choice = adoption.choose(before, rendering, snapshot, request, recovery, passwords)
            choice = adopted_files.seal_stand_ins(project, choice)
            new_files = adopted_files.prepare_new_files(project, choice)
            refreshed = Refreshed()
            if refresh:
                refs = adoption.refs_to_refresh(choice, request)
                choice, refreshed = adopted_files.refresh_files(environment, choice, refs)
            sources, rendering = adoption.settle(choice, new_files, refreshed)
            openapi = cluster.openapi(schemas_needed(sources, rendering, snapshot))
            sources = observe_schemas(sources, rendering, snapshot, openapi)
            output = prepare_output(environment, sources, rendering)
            verdict = _verdict(_next_sync(environment, choice, sources, rendering), cluster, ask_server)

        if not dry_run:
            # Files come before their records, since a record without a file means that the object was deleted.
            changes = adopted_files.source_changes(environment, new_files, choice.onto_templates, refreshed)
            held = held_changes(environment, rendering.manifests, held_fields(rendering, snapshot))
            changes = {
                **choice.onto_charts.files,
                **changes,
                **state_changes(environment, sources),
                **held,
                **output.changes,
            }
            dump_flag = [f"--from={access.dump}"] if access.dump else []
            files.save(project.root, changes, ["adopt", env, *options.flags(), *dump_flag])

    selection, onto_templates = choice.selection, choice.onto_templates
    on_charts = {ref for outcome in choice.onto_charts.outcomes for ref in outcome.objects}
    from_releases = {ref for ref, manifest in rendering.wanted.items() if manifest.is_from_release}
    warnings = [
        *notes.warnings_about(before, selection, snapshot, rendering),
        *secret_notes.warnings_about_secrets(choice),
    ]
    return Adopted(
        env=env,
        cluster=cluster.description,
        taken=new_files,
        onto_templates={
            ref: patch.path if patch else "" for ref, patch in onto_templates.adopted.items() if ref not in on_charts
        },
        onto_release_files=frozenset(from_releases & onto_templates.adopted.keys()),
        lifted=onto_templates.lifted,
        already_in_git=secret_notes.already_in_git(choice),
        left_out=selection.left_out,
        refreshed=refreshed.taken,
        refreshed_into=refreshed.written_to,
        conflicts=refreshed.conflicts,
        secrets=missing_secrets(selection, rendering, snapshot),
        helm_releases=notes.helm_releases(selection, snapshot),
        unread=snapshot.gaps,
        warnings=(*warnings, *onto_templates.warnings, *refreshed.warnings, *output.summary.warnings),
        rendered=output.summary,
        verdict=verdict,
        predicts_removals=snapshot.has_managers,
        has_encrypted=any(secrets.is_encrypted(manifest.obj) for manifest in rendering.manifests.values()),
        needed=selection.needed,
        tools=notes.tools(selection, snapshot),
        controller_fields=notes.controlled_fields(selection),
        remedies=refreshed.remedies,
        secret_advice=secret_notes.secret_advice(choice),
        releases=tuple(choice.onto_charts.outcomes),
        recoverable=() if charts else releases.deployed(wanted, snapshot),
    )


def _verdict(sync: NextSync, cluster: Cluster, ask_server: bool) -> Review:
    sync = replace(sync, server_version=cluster.version())
    if not ask_server:
        return predict(sync)
    questions = sync.questions()
    return predict(sync, questions.answers(cluster.dry_run(questions.dry_runs)))


def _next_sync(environment: Environment, choice: Choice, sources: Sources, rendering: Rendering) -> NextSync:
    """Describe the next sync by what was read. Encrypted values are not compared."""
    return NextSync(
        sources=sources,
        rendering=rendering,
        snapshot=choice.snapshot,
        cleaner=choice.gate.cleaner,
        own_apps=apps_ever_rendered(environment, departed_apps(rendering, choice.snapshot)),
        just_adopted=choice.selection.taken,
    )
