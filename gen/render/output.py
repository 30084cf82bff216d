"""Lays a rendering out as the files of `manifests/ENV/`."""

from collections.abc import Iterable
from functools import partial

from gen import yaml
from gen.model.documents import GENERATED, dump_object
from gen.model.layout import KUSTOMIZATION_FILE, Layout
from gen.model.rendering import Rendering
from gen.parallel import parallel_map


def output_files(rendering: Rendering) -> dict[str, str]:
    """Return the text of each file, by its path from the project's root, unless the file is known to have it."""
    layout = Layout(rendering.env)
    finished = rendering.finished
    objects = {
        layout.manifest(ref, manifest.app): manifest.obj
        for ref, manifest in rendering.manifests.items()
        if ref not in finished
    }
    if rendering.has_repository:
        objects |= {layout.sync_manifest(ref): obj for ref, obj in rendering.sync.items()}
    texts = parallel_map(dump_object, list(objects.values()), "Formatting manifests")
    files = {each.path: each.new_text for each in finished.values() if each.new_text is not None}
    files |= {path: GENERATED + text for path, text in zip(objects, texts, strict=True)}

    names_by_directory: dict[str, list[str]] = {layout.app_output(app): [] for app in rendering.apps}
    for path in (*objects, *(each.path for each in finished.values())):
        directory, _, name = path.rpartition("/")
        names_by_directory.setdefault(directory, []).append(name)
    for directory, names in names_by_directory.items():
        files[f"{directory}/{KUSTOMIZATION_FILE}"] = rendering.memo.result_of(
            partial(_kustomization, names), sorted(names)
        )
    for app, summary in rendering.charts.items():
        files[layout.chart_summary(app)] = summary.text()
    return files


def _kustomization(files: Iterable[str]) -> str:
    content = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": sorted(files)}
    return GENERATED + yaml.dump(content)
