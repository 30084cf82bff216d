"""`promote`: copy image and chart versions from one environment to another, and render."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gen.adopt.overlay_edits import with_setting
from gen.errors import InputError
from gen.fleet import promotion
from gen.fleet.counterparts import pair_environments
from gen.fleet.promotion import ImageMove
from gen.kube.kinds import RUN_ONCE
from gen.kube.objects import Obj, Ref
from gen.kube.paths import format_path, positions
from gen.model import names
from gen.model.fleet_results import Promoted, Promotion
from gen.programs.chart_repositories import repositories
from gen.render import pipeline
from gen.repo import files
from gen.repo.fleet_files import render_all
from gen.repo.placing import Placer
from gen.repo.project import Project
from gen.repo.pulling import Puller, files_unless_used, with_chart_version
from gen.repo.saving import prepare_output, state_changes
from gen.review.chart_notes import secret_notes_between


def promote(source: str, target: str, *, apps: Sequence[str] = (), directory: Path = Path()) -> Promoted:
    """Give `target` the versions that `source` renders. Charts and releases go first, since they bring images."""
    project = Project.find(directory)
    if source == target:
        raise InputError(f"{source} cannot be promoted to itself", "Name two environments.")
    environment, wanted = project.environment(target), names.as_list(apps)
    with files.exclusive(project.root), repositories() as fetcher:
        theirs, (before, old_rendering) = render_all([project.environment(source), environment])
        fleet = pair_environments([theirs, (before, old_rendering)], wanted)
        charts, left = promotion.chart_moves(fleet, source, target)
        sources, puller = before, Puller(project, fetcher)
        for move in charts:
            sources = with_chart_version(environment, sources, move.app, move.after, puller)
        if charts:
            rendering = pipeline.render(sources)
            if rendering.problems:
                advice = (
                    f"`gitops-gen helm upgrade {target} APP --version VERSION` deals with what a new chart changes."
                )
                raise InputError(rendering.problems[0].problem, advice)
            fleet = pair_environments([theirs, (sources, rendering)], wanted)
        releases = promotion.release_moves(fleet, source, target)
        for release in releases:
            sources = with_setting(sources, ("apps", release.app, "values", "version"), release.after)
        if releases:
            rendering = pipeline.render(sources)
            rendering.raise_for_problems()
            fleet = pair_environments([theirs, (sources, rendering)], wanted)

        images = promotion.image_moves(fleet, source, target)
        placer = Placer(environment, sources, images.wanted, is_promotion=True, new_charts=puller.charts)
        for app in dict.fromkeys(move.app for move in images.moves):
            placer.place(app)
        promotions = [
            *(
                Promotion(each.app, f"chart {each.chart}", each.before, each.after, sources.layout.overlay, each.source)
                for each in charts
            ),
            *(
                Promotion(each.app, "version", each.before, each.after, sources.layout.overlay, each.source)
                for each in releases
            ),
            *_image_promotions(images.moves, placer, images.wanted),
        ]
        sources = placer.sources
        rendering = pipeline.render(sources)
        output = prepare_output(environment, sources, rendering)

        edited = {**placer.texts, **project.differing({sources.layout.overlay: sources.overlay_text})}
        old_charts = [(each.app, before.charts[each.app].path) for each in charts]
        changes = {
            **puller.files,
            **(state_changes(environment, sources) if charts else {}),
            **{path: project.with_its_line_ends(path, text) for path, text in edited.items()},
            **output.changes,
            **{path: None for app, old in old_charts for path in files_unless_used(environment, app, old)},
        }
        files.save(project.root, changes, ["promote", source, target, *(f"--app={app}" for app in wanted)])
    return Promoted(
        source=source,
        target=target,
        promotions=tuple(promotions),
        followers=tuple(f"{ref}: {format_path(path)}" for ref, path in placer.followers),
        left=(*left, *images.left),
        doubts=tuple(fleet.doubts),
        rendered=output.summary,
        hooks=tuple(
            str(ref)
            for ref, manifest in rendering.manifests.items()
            if ref.kind in RUN_ONCE and manifest.stage and ref not in old_rendering.manifests
        ),
        secret_notes=secret_notes_between(sources, old_rendering, rendering),
    )


def _image_promotions(moves: Sequence[ImageMove], placer: Placer, wanted: Mapping[Ref, Obj]) -> Iterator[Promotion]:
    for move in moves:
        written = {positions(wanted[move.ref], path): where for path, where in placer.written[move.ref].items()}
        where = next((where for path, where in written.items() if move.path[: len(path)] == path), None)
        if where is None:
            raise InputError(
                f"nothing was promoted, since {move.label} cannot get {move.after} without a change to others",
                "`gitops-gen explain` says what sets its image. Change that by hand.",
            )
        before, after = move.versions
        yield Promotion(move.app, move.label, before, after, where, move.source)
