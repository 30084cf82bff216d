"""Fleets that are made by random edits factor without a change to their output, and lose no comment."""

import copy
import os
import random

import pytest
from ruamel.yaml import YAML, YAMLError

from gen import yaml
from tests.fleet.fleets import URL, shop
from tests.support import container_of, thing

SEEDS = range(int(os.environ.get("GITOPS_GEN_FLEET_SEEDS", "12")))
ENVIRONMENTS = ("dev", "staging", "prod-eu", "prod-us", "qa")
TEXTS = (
    *("{{ x }}", "{% if a %}", "{# b #}", "${VAR}", "{", "}}", "{% raw %}", "{% endraw %}", "a: b", "# c", "x #y"),
    *(
        "no",
        "1",
        "1.10",
        "",
        " ",
        "null",
        "dev",
        "é😀",
        "one\ntwo\n",
        "one\n {{ 2 }}\nthree",
        "k = v\nl = w\n",
        "--a=b",
    ),
)
DATA = (None, True, 1, 0, 1.5, [], {}, [1, "a"], {"a": None}, {"$patch": "delete"}, [{"name": "a", "b": 1}], *TEXTS)


def variables_of(objects):
    return container_of(objects["web"])["env"]


def add_variable(rng, objects, env):
    name = rng.choice(("A", "B", "C", f"IN_{env.upper()}"))
    if name not in [each["name"] for each in variables_of(objects)]:
        variables_of(objects).insert(rng.randint(0, 2), {"name": name, "value": rng.choice(TEXTS)})


def add_container(rng, objects, env):
    containers = objects["web"]["spec"]["template"]["spec"]["containers"]
    image = rng.choice(("proxy", "proxy:2", "mirror.example.com:5000/proxy:2", "proxy:2@sha256:" + "a" * 64))
    containers[1:] = [{"name": rng.choice(("proxy", f"{env}-proxy")), "image": image}]


def set_text(rng, objects, env):
    objects["settings"]["data"][rng.choice(("mode", "a.b", "x"))] = rng.choice(TEXTS) + rng.choice(("", env))


def set_label(rng, objects, env):
    labels = {rng.choice(("tier", "stage")): rng.choice((env, "x"))}
    rng.choice(list(objects.values()))["metadata"]["labels"] = labels


def set_custom_field(rng, objects, env):
    objects["widget"]["spec"][rng.choice(("size", "{{ key }}", "items", "values"))] = copy.deepcopy(rng.choice(DATA))


def set_arguments(rng, objects, env):
    container_of(objects["web"])["args"] = rng.sample(
        ("-v", f"--in={env}", "--a=1", "--a=2", "{{ }}"), rng.randint(1, 3)
    )


def reorder(rng, objects, env):
    rng.shuffle(variables_of(objects))


EDITS = (
    add_variable,
    add_variable,
    add_container,
    set_text,
    set_text,
    set_label,
    set_custom_field,
    set_arguments,
    reorder,
)


def random_copy(rng, env, common_seed):
    namespace = rng.choice(("shop", f"shop-{env}", f"{env}-shop", env))
    objects = shop(
        namespace,
        tag=rng.choice(("1.4", "1.5")),
        replicas=rng.randint(1, 3),
        host=rng.choice(("shop.example.com", f"{env}.example.com")),
        prefix=rng.choice(("", "", f"{env}-")),
    )
    objects["widget"] = thing("example.com/v1", "Widget", "w", namespace, spec={"size": 1})
    for source in (random.Random(common_seed), rng):  # edits that all have, and then its own
        for edit in source.choices(EDITS, k=source.randint(2, 7)):
            edit(source, objects, env)
    return namespace, [obj for obj in objects.values() if rng.random() > 0.15]


def write_copy(fleet, rng, env, seed):
    """Write an environment's files, and return the comments in them."""
    app, objects = random_copy(rng, env, seed)
    overlay = {"version": 1, "applier": {"type": rng.choice(("flux", "flux", "argocd"))}, "repo": {"url": URL}}
    fleet.write(f"overlays/{env}/overlay.yaml", overlay)
    comments = []
    for number, obj in enumerate(objects):
        lines = yaml.dump(obj).split("\n")
        index, comment = rng.randrange(len(lines)), f"# {env} {number} remark"
        text = "\n".join([*lines[:index], comment, *lines[index:]]) + "\n"
        if is_same_object(text, obj):
            comments.append(comment)
        else:
            text = yaml.dump(obj)
        fleet.write(f"overlays/{env}/adopted/{app}/{number}.yaml", text)
    return comments


def is_same_object(text, obj):
    try:
        return YAML(typ="safe").load(text) == obj
    except YAMLError:  # the comment is inside a block of text
        return False


@pytest.mark.parametrize("seed", SEEDS)
def test_factor_never_changes_the_output(fleet, seed):
    rng = random.Random(seed)
    envs = rng.sample(ENVIRONMENTS, rng.randint(3, 5))
    first = rng.randint(2, len(envs) - 1)
    comments = []
    for batch in (envs[:first], envs[first:]):
        for env in batch:
            comments += write_copy(fleet, rng, env, seed)
        fleet.factor()
    assert fleet.files("templates")
    assert "Nothing to factor" in fleet.run("factor").stdout
    everything = "".join(fleet.source_texts().values())
    assert [comment for comment in comments if comment not in everything] == []
