"""`render` takes short cuts, and must give what the whole pipeline gives with no cache."""

import json
import random
import shutil
from collections import Counter
from unittest import mock

import pytest

from gen import workflows, yaml
from gen.errors import GenError
from gen.model.documents import GENERATED
from gen.model.layout import CACHE
from gen.model.memo import fingerprint
from gen.render import pipeline
from gen.repo import cache, files
from gen.repo.loading import load_sources
from gen.repo.project import Project as ProjectOnDisk
from gen.repo.saving import prepare_output
from tests.support import Project, config_map, container_of, custom_kind, deployment, thing

ADOPTED = "overlays/prod/adopted"
STATE = "overlays/prod/state"
APPS = ["shop", "bank", "site", "new"]
NAMES = ["a", "b", "c"]
TEMPLATE = yaml.dump(deployment("t", "site")).replace("app:1", "app:{{ values.tag }}")
_TARGET = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}}
AUTOSCALER = "---\n" + yaml.dump(thing("autoscaling/v2", "HorizontalPodAutoscaler", "of-a", "shop", spec=_TARGET))


def any_object(rng):
    name, namespace = rng.choice(NAMES), rng.choice(APPS)
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": rng.choice([*NAMES, "t"])}
    size = {"type": "object", "properties": {"size": {"type": rng.choice(["integer", "integer", "string"])}}}
    certificate = {"annotations": {"service.beta.openshift.io/serving-cert-secret-name": name}}
    return rng.choice(
        [
            config_map(name, namespace, mode=rng.choice(["fast", "${MODE}", "é", "\x85"])),
            deployment(name, namespace, container={"image": rng.choice(["example.com/app:2", "example.com/db:1"])}),
            deployment(rng.choice([name, "t"]), namespace),
            thing("autoscaling/v2", "HorizontalPodAutoscaler", name, namespace, spec={"scaleTargetRef": target}),
            thing("v1", "Namespace", namespace, None),
            thing("v1", "PersistentVolumeClaim", name, namespace),
            thing("v1", "Service", name, namespace, rng.choice([{}, certificate])),
            thing("v1", "Secret", name, namespace, data=rng.choice([{}, {"key": "c2VjcmV0"}])),
            thing("rbac.authorization.k8s.io/v1", "ClusterRole", rng.choice([name, "A B"]), None),
            thing("example.com/v1", "Widget", name, namespace, spec={"size": 1}),
            custom_kind("example.com", spec=size),
        ]
    )


def any_file(rng, project, directory, suffix=".yaml"):
    paths = sorted(path for path in project.files(directory) if path.endswith(suffix))
    return rng.choice(paths or [f"{directory}/shop/none{suffix}"])


def add_object(rng, project):
    project.write(f"{ADOPTED}/{rng.choice(APPS)}/{rng.randrange(1000)}.yaml", any_object(rng))


def replace_object(rng, project):
    project.write(any_file(rng, project, ADOPTED), any_object(rng))


def edit_text(rng, project):
    path = any_file(rng, project, ADOPTED)
    text = project.read(path)
    edits = [
        text.replace("app:1", "app:3"),
        text.replace("fast", "slow"),
        text.replace("metadata:", "metadata:\n  annotations: {team: a}", 1),
        text.replace("\n", "\r\n"),
        f"# A note\n{text}",
        f"{text}---\n{yaml.dump(any_object(rng))}",
        f"{text}: [",
        "",
    ]
    project.write(path, rng.choice(edits))


def delete_object(rng, project):
    (project.root / any_file(rng, project, ADOPTED)).unlink()


def move_object(rng, project):
    path = project.root / any_file(rng, project, ADOPTED)
    project.write(f"{ADOPTED}/{rng.choice(APPS)}/moved-{rng.randrange(1000)}.yaml", path.read_text())
    if rng.random() < 0.8:
        path.unlink()


def edit_overlay(rng, project):
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": rng.choice(NAMES), "namespace": rng.choice(APPS)}
    shop = [{}, {"prune": True}, {"patches": ["patch.yaml"]}, {"owner": owner}, {"retire": True}]
    apps = {"shop": rng.choice(shop), "site": {"template": "site", "values": {"tag": rng.choice("12")}}}
    settings = [
        {"apps": apps},
        {"apps": apps},
        {"apps": apps | {"store": {"renamedFrom": "bank"}}},
        {"labels": rng.choice([{}, {"team": "a"}, {"team": "b"}])},
        {"images": rng.choice([[], [{"name": "example.com/app", "newTag": rng.choice("45")}]])},
        {"applier": {"unprotected": rng.choice([[], [{"kind": "PersistentVolumeClaim"}]])}},
        {"applier": {"type": rng.choice(["flux", "argocd"]), "prune": rng.choice([True, False])}},
    ]
    project.configure(**rng.choice(settings))


def edit_template(rng, project):
    if rng.random() < 0.5:
        project.write("templates/site/site.yaml.j2", TEMPLATE + rng.choice(["", "  replicas: 2\n", AUTOSCALER]))
    else:
        source = yaml.dump(config_map("source", "flux-system", mode=rng.choice("ab")))
        project.write("templates/_sync/flux-bootstrap.yaml.j2", source)


def edit_lock(rng, project):
    path, key = "overlays/prod/cluster.lock", f"Deployment.apps/shop/{rng.choice(NAMES)}"
    facts = rng.choice([{"autoscaled": [key]}, {"outsideLabels": {"team": [key]}}])
    project.write(path, yaml.load(project.read(path), path) | facts)


def edit_records(rng, project):
    path = any_file(rng, project, f"{STATE}/adopted", ".jsonl")
    *others, last = project.read(path).splitlines(keepends=True) or [""]
    project.write(path, "".join(others))
    if rng.random() < 0.5:
        project.write(f"{STATE}/adopted/other.jsonl", rng.choice([last, last, "<<<<<<<"]))


def edit_schemas(rng, project):
    served = {"ConfigMap": [rng.choice(["v1", "v1", "v2"])]}
    path = project.root / STATE / "schemas/served.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"version": 1, "served": served if rng.random() < 0.5 else {}}))


def damage_output(rng, project):
    path = any_file(rng, project, "manifests")
    text = project.read(path)
    new_text = rng.choice([text + "extra: 1\n", text.replace("\n", "\r\n"), text.removeprefix(GENERATED), None])
    if new_text is not None:
        project.write(path, new_text)
    elif rng.random() < 0.7:
        (project.root / path).unlink()
    else:
        shutil.rmtree(project.root / "manifests")


def damage_cache(rng, project):
    for path in (project.root / CACHE).iterdir():
        content = path.read_bytes()
        place = rng.randrange(len(content) + 1)
        path.write_bytes(rng.choice([content[:place], content[:place] + b"0" + content[place + 1 :]]))


def commit_or_go_back(rng, project):
    """Commit, or else go back to the last commit, which leaves a stale cache. Either ends any move."""
    (project.root / STATE / "steps.yaml").unlink(missing_ok=True)
    project.git("add", "--all")
    if rng.random() < 0.5:
        project.git("commit", "--allow-empty", "--message=Edit")
    else:
        project.git("reset", "--hard")


EDITS = [
    *(add_object, edit_text, edit_overlay, commit_or_go_back) * 2,
    *(replace_object, delete_object, move_object, edit_template, edit_lock, edit_records, edit_schemas),
    *(damage_output, damage_cache),
]


@pytest.fixture
def shop(offline):
    objects = [make(name, app) for make in (config_map, deployment) for name in NAMES for app in ("shop", "bank")]
    offline.adopt_dump(thing("v1", "Namespace", "shop", None), *objects)
    offline.write("templates/site/site.yaml.j2", TEMPLATE)
    offline.write("overlays/prod/patch.yaml", config_map("a", "shop", mode="patched"))
    offline.run("render")
    offline.commit_all()
    return offline


def render_whole(project, without_owners):
    """Render and save by the way that `adopt` and `observe` take."""
    environment = ProjectOnDisk(project.root, uses_cache=False).environment("prod")
    sources = load_sources(environment)
    output = prepare_output(environment, sources, pipeline.render(sources, without_owners=without_owners))
    with files.exclusive(project.root):
        files.save(project.root, output.changes, ["render"])
    return output.summary


def render_quickly(project, without_owners):
    return workflows.render(directory=project.root, without_owners=without_owners)[0]


def outcome(render, *arguments):
    try:
        return render(*arguments)
    except GenError as error:
        return str(error)


def restore(project, contents):
    for path in project.files():
        (project.root / path).unlink()
    for path, content in contents.items():
        (project.root / path).parent.mkdir(parents=True, exist_ok=True)
        (project.root / path).write_bytes(content)


@pytest.fixture
def fresh(shop, tmp_path):
    """A second working tree, which never has a cache."""
    (tmp_path / ".git").symlink_to(shop.root / ".git")
    return Project(tmp_path)


def render_both_ways(shop, fresh, without_owners=False, note=""):
    """Check that both ways give the same files, and the same result or error. Return that."""
    restore(fresh, shop.files())
    expected = outcome(render_whole, fresh, without_owners)
    assert outcome(render_quickly, shop, without_owners) == expected, note
    assert shop.files() == fresh.files(), note
    return expected


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(2, 40))])
def test_after_random_edits_a_cached_render_equals_a_fresh_one(shop, fresh, seed):
    rng = random.Random(seed)
    seen = Counter()
    for step in range(60):
        before, edit, without_owners = shop.files(), rng.choice(EDITS), rng.random() < 0.05
        edit(rng, shop)
        expected = render_both_ways(shop, fresh, without_owners, note=f"step {step}, {edit.__name__}")
        if isinstance(expected, str):
            seen["refused"] += 1
            restore(shop, before)
        else:
            seen["changed" if expected.changed else "unchanged"] += 1
    assert len(seen) == 3


def with_widget_of(project, size_type):
    schema = {"type": "object", "properties": {"size": {"type": size_type}}}
    project.write(f"{ADOPTED}/shop/crd.yaml", custom_kind("example.com", spec=schema))
    project.write(f"{ADOPTED}/shop/widget.yaml", thing("example.com/v1", "Widget", "w", spec={"size": 1}))


def with_autoscaler_in_template(project):
    project.write("templates/site/site.yaml.j2", TEMPLATE + AUTOSCALER)
    project.configure(apps={"site": {"template": "site", "values": {"tag": "1"}}})


def with_label_only_live(project):
    path = "overlays/prod/cluster.lock"
    project.write(path, yaml.load(project.read(path), path) | {"outsideLabels": {"team": ["Deployment.apps/shop/a"]}})


OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "namespace": "shop"}
EDITS_ELSEWHERE = {
    "a CRD": lambda project: with_widget_of(project, "string"),
    "an autoscaler": with_autoscaler_in_template,
    "an image": lambda project: project.configure(images=[{"name": "example.com/app", "newTag": "2"}]),
    "an owner": lambda project: project.configure(apps={"bank": {"owner": OWNER}}),
    "the lock": with_label_only_live,
    "the records": lambda project: shutil.rmtree(project.root / STATE / "adopted"),
}


@pytest.mark.parametrize("edit", EDITS_ELSEWHERE.values(), ids=EDITS_ELSEWHERE)
def test_an_object_follows_an_edit_outside_its_file(shop, fresh, edit):
    with_widget_of(shop, "integer")
    shop.configure(labels={"team": "a"})
    shop.run("render")
    edit(shop)

    result = render_both_ways(shop, fresh)

    assert "widget.yaml" in result if isinstance(result, str) else any("/shop/" in path for path in result.changed)


def dumped_by(project, *arguments):
    """Return the names of the objects that a command turns into YAML."""
    with mock.patch.object(yaml, "dump", wraps=yaml.dump) as dump:
        project.run(*arguments)
    return [call.args[0].get("metadata", {}).get("name") for call in dump.call_args_list]


def test_only_what_has_changed_is_rendered_again(shop):
    shop.configure(apps={"site": {"template": "site", "values": {"tag": "1"}}})
    shop.run("render")
    path = f"{ADOPTED}/shop/deployment_b.yaml"
    edited = yaml.load(shop.read(path), path)
    container_of(edited)["image"] = "example.com/app:2"
    shop.write(path, edited)
    shop.configure(apps={"site": {"template": "site", "values": {"tag": "2"}}})

    assert [name for name in dumped_by(shop, "render") if not name.endswith(("prod", "shop", "bank", "site"))] == [
        "b",
        "t",
    ]


def forge_cache(project):
    """Make the cache vouch for a manifest that somebody has edited, with the digest of this installation."""
    path = "manifests/prod/apps/shop/configmap_a.yaml"
    project.write(path, project.read(path).replace("fast", "forged"))
    store = cache.Cache(project.root)
    memo = store.load("render prod")
    (entry,) = [entry for entry in memo.values() if isinstance(entry, list) and path in entry]
    entry[-1] = fingerprint(content=(project.root / path).read_bytes())
    store.store("render prod", memo)


def test_check_and_commit_do_not_trust_the_cache(shop):
    forge_cache(shop)
    assert "up to date" in shop.run("render").stdout

    assert "configmap_a.yaml" in shop.run("render", "--check", status=1).stdout
    assert "stale" in shop.refuses("commit")


def test_a_cache_from_another_installation_is_not_believed(shop):
    with mock.patch.object(cache, "_installation", return_value=b"another"):
        shop.run("render")
        forge_cache(shop)
    shop.run("render")
    assert shop.git("status", "--short") == ""


def test_a_cache_that_cannot_be_written_changes_nothing(shop):
    shutil.rmtree(shop.root / CACHE)
    shop.write(CACHE, "a file, where the directory should be")
    shutil.rmtree(shop.root / "manifests")
    shop.run("render")
    assert shop.git("status", "--short") == ""


def test_the_cache_holds_no_value_of_an_object(shop):
    shop.write(f"{ADOPTED}/shop/mine.yaml", config_map("mine", greeting="good-morning"))
    shop.run("render")
    shop.write(f"{ADOPTED}/shop/secret.yaml", thing("v1", "Secret", "db", stringData={"password": "good-evening"}))
    assert "not encrypted" in shop.refuses("render")

    stored = b"".join(path.read_bytes() for path in (shop.root / CACHE).iterdir())
    assert b"configmap_mine.yaml" in stored
    assert b"good-" not in stored
