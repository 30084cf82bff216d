"""The quick reader of block YAML gives what libyaml's parser gives, or leaves the text to it."""

import json
import random
from pathlib import Path

import pytest

from gen import yaml
from gen.errors import InputError
from gen.yaml.faults import MAX_DEPTH
from gen.yaml.from_block import NotSimple, block_document
from gen.yaml.from_yaml import yaml_documents

EXAMPLES = Path(__file__).parents[2] / "manifests"
WORDS = [
    "a",
    "b",
    "name",
    "on",
    "1",
    "1.5",
    "0x1f",
    ".inf",
    "null",
    "a b",
    "--x=1",
    "a:b",
    "a#b",
    "",
    "x\ny",
    "x\n y\n\nz\n",
]
PIECES = [*" \n\t\r-:#|>'\"\\{}[],&*!?%@`~é\x85", ": ", "- ", " #", "\n\n", "\n  ", "---\n", "...", "<<", "|-", "|+"]


def random_value(rng, depth):
    form = rng.choice(["scalar", "mapping", "list"]) if depth else "scalar"
    if form == "mapping":
        return {rng.choice("abcde"): random_value(rng, depth - 1) for _ in range(rng.randrange(4))}
    if form == "list":
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return rng.choice([*WORDS, None, True, 7])


def damaged(rng, text):
    for _ in range(rng.randrange(3)):
        lines = text.splitlines(keepends=True) or [""]
        number, place = rng.randrange(len(lines)), rng.randrange(len(text) + 1)
        before, line, after = lines[:number], lines[number], lines[number + 1 :]
        text = rng.choice(
            [
                text[:place] + rng.choice(PIECES + WORDS) + text[place:],
                text[:place] + text[place + 1 :],
                "".join([*before, *after]),
                "".join([*before, line, line, *after]),
                "".join([*before, " " * rng.randrange(1, 5), line, *after]),
                "".join([*before, line.removeprefix("  "), *after]),
                "".join([*before, " " * rng.randrange(7), rng.choice(["\n", "# note\n"]), line, *after]),
            ]
        )
    return text


@pytest.mark.parametrize("texts", [10_000, pytest.param(500_000, marks=pytest.mark.exhaustive)])
def test_it_reads_whatever_it_takes_as_the_full_parser_does(texts):
    rng = random.Random(texts)
    taken = 0
    for _ in range(texts):
        text = damaged(rng, yaml.dump({"a": random_value(rng, 3), "b": random_value(rng, 2)}))
        try:
            document = block_document(text)
        except NotSimple:
            continue
        taken += 1
        assert json.dumps([document]) == json.dumps(list(yaml_documents(text))), repr(text)
    assert texts / 4 < taken < texts * 3 / 4


def test_it_takes_most_of_what_we_write():
    paths = list(EXAMPLES.rglob("*.yaml"))
    taken = 0
    for path in paths:
        try:
            assert [block_document(path.read_text())] == list(yaml_documents(path.read_text()))
            taken += 1
        except NotSimple:
            pass
    assert taken > len(paths) * 0.8


def test_it_leaves_too_deep_a_document_to_be_refused():
    text = "".join(f"{' ' * depth}a:\n" for depth in range(MAX_DEPTH + 1))
    with pytest.raises(InputError, match="levels deep"):
        yaml.load(text, "deep.yaml")
