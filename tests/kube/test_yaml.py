import json
import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen import yaml
from gen.errors import InputError
from gen.model.documents import dump_object
from tests.support import config_map, deployment

TRAPS = [
    *[
        "on",
        "no",
        "y",
        "N",
        "Yes",
        "OFF",
        "0644",
        "0o644",
        "08",
        "1e3",
        "1.0e3",
        "25921e05",
        "1E6",
        "0X1F",
        "0x1F",
        "12:30",
        "=",
        "<<",
        "~",
        "null",
        "1_000",
        "+1",
        ".5",
        "-.inf",
        ".NaN",
    ],
    *("2001-12-14", "2001-12-14T21:59:43Z", "0b101", "1.", "-", "a: b", "#a", "", " a", "a ", "{{ .a }}", "${HOME}"),
    *("a\nb", "a \nb\n", "\n", "\ta\nb", " a\nb\n\n", "a\r\nb", "é😀\n", "\x00", "\u2028", "\ufeffa", "---\na"),
]
TEXT = st.one_of(st.sampled_from(TRAPS), st.text(), st.text(" \t\n:#-'\"aé|>"))
SCALAR = st.one_of(st.none(), st.booleans(), st.integers(-(2**63), 2**63 - 1), TEXT, st.just(0.25))
DATA = st.recursive(SCALAR, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4))


def generated(count):
    chance = random.Random(7)
    pieces = [*"0189._-+:eExXoObB", "inf", "nan", "y", "n", "on", "~", "T", "2001-01-01"]
    return sorted({"".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(count)})


def through_kubectl(text):
    command = ["kubectl", "annotate", "--local", "-f", "-", "-o", "json", "read=yes"]
    return json.loads(subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout)


@given(DATA)
def test_what_we_write_reads_back_the_same(value):
    assert yaml.load(yaml.dump({"value": value}), "text") == {"value": value}


@given(DATA)
def test_json_reads_as_json(value):
    assert yaml.load(json.dumps({"value": value}, indent="\t"), "text") == {"value": value}


@given(st.text("ab:- \n[]{}&*!|>'\"#,?%<\t", max_size=40))
def test_any_text_gives_data_or_an_error_with_a_line(text):
    try:
        json.dumps(yaml.load_all(text, "text"))
    except InputError as error:
        assert error.problem.startswith("text:")


def test_kubectl_and_kustomize_read_back_what_we_write(programs, tmp_path):
    texts = [text for text in (*TRAPS, *generated(3000)) if not yaml.kustomize_alters(text)]
    obj = config_map() | {"data": {text: text for text in texts if text != "<<"}}
    (tmp_path / "a.yaml").write_text(dump_object(obj))
    (tmp_path / "kustomization.yaml").write_text("resources: [a.yaml]")
    built = subprocess.run(["kustomize", "build", tmp_path], capture_output=True, check=True).stdout.decode()
    assert through_kubectl(dump_object(obj))["data"] == obj["data"]
    assert through_kubectl(built)["data"] == obj["data"]


def test_we_read_plain_scalars_as_kubectl_does(programs):
    def is_readable(text):
        try:
            return not isinstance(yaml.load(f"- {text}", "text")[0], dict | list)
        except InputError:
            return False

    plain = list(filter(is_readable, [*TRAPS[:28], *generated(3000)]))
    text = yaml.dump(config_map()) + "values:\n" + "".join(f"- {each}\n" for each in plain)
    assert len(plain) > 1500
    assert yaml.load(text, "text")["values"] == through_kubectl(text)["values"]


def test_output_is_readable():
    obj = deployment(container={"command": ["sh", "-c", "set -e \nrun\n"]})
    obj["metadata"]["labels"] = obj["spec"]["selector"]["matchLabels"]
    text = dump_object(dict(reversed(obj.items())))
    assert text.startswith("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n  namespace: shop\n")
    assert "- |\n          set -e \n          run\n" in text
    assert "- name: app\n        image:" in text
    assert "&" not in text


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffa: {b: 1}\r\nc: {b: 1}\r\n",
        "# only a comment\n---\n---\na: &x {b: 1}  # shared\nc: *x\n...\n",
        "a: &x {b: 1}\nc: {<<: *x}",
        '{"a": {"b": 1},\n\t"c": {"b": 1}}',
    ],
)
def test_files_as_people_save_them_mean_the_same(text):
    assert yaml.load(text, "text") == {"a": {"b": 1}, "c": {"b": 1}}


def test_a_colon_inside_a_flow_scalar_is_text():
    text = "a: no\nb: {image: web:1, on: [http://a:1/b, 0644, '1']}\nc: 1"
    assert yaml.load(text, "text") == {"a": False, "b": {"image": "web:1", "true": ["http://a:1/b", 420, "1"]}, "c": 1}
    assert yaml.line_of(text, ["c"]) == 3


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "line"),
    [("a: 1\nb: [hunter2", 2), ("a: hunter2\na: 2", 2), ("a:\n\tb: hunter2", 2), ("a: *hunter", 1), ("[" * 9999, 1)],
)
def test_an_error_gives_the_line_and_quotes_no_value(text, line):
    with pytest.raises(InputError) as caught:
        yaml.load(text, "file")
    assert caught.value.problem.startswith((f"file:{line}:", f"file:{line + 1}:"))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "cause"), [("a:\n\tb: 1", "a tab"), ("a:\u00a01\nb: 2", "no-break"), ("```\na: 1", "fence")]
)
def test_a_slip_from_pasting_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        yaml.load(text, "file")


def test_runaway_aliases_are_refused():
    with pytest.raises(InputError, match="alias"):
        yaml.load(BOMB, "file")
