"""Nothing of Python, of HTML or of our own markers shows in what a template renders."""

import hashlib

import jinja2
import pytest

from gen.errors import InputError
from gen.model.documents import TextFile
from gen.render.jinja import Templates

HEAD = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n"
MACROS = (
    "{% macro same(x) %}{{ x }}{% endmacro %}"
    "{% macro full(x) %}web-{{ x }}-1{% endmacro %}"
    "{% macro labels(x) %}\napp: {{ x }}\ntier: {{ [x] }}\nnote: {{ x }}\n{% endmacro %}"
)
MARKERS = ["\ue001", "\ue002", "\ue001\ue002", "\ue00131\ue002", "\ue001226122\ue002", "\ue001zz\ue002"]


def spec(text, others=None, **variables):
    """The spec of an object whose template ends in `spec: TEXT`, at line 4."""
    main = f"{{% from '_macros.j2' import same, full, labels %}}{HEAD}spec: {text}\n"
    texts = {"a.yaml.j2": main, "_macros.j2": MACROS, **(others or {})}
    files = {name: TextFile(f"templates/web/{name}", content) for name, content in texts.items()}
    [obj] = Templates(files).objects("a.yaml.j2", variables)
    return obj.get("spec", "left out")


# Each is tried with X as a macro's output and as a block's, and must give what plain Jinja gives for that text.
EXPRESSIONS = """
    X | upper; X | lower; X | title; X | capitalize; X | trim; X | trim('w1'); X | truncate(8, true, '', 0)
    X | truncate(9, leeway=0); X | center(30); X | replace('e', '3'); X | replace('1', v); X | replace('b-', '')
    X | replace(v, '<&>'); X | replace('w', new=v); X | length; X | reverse; X | first | d; X | last | d; X | list
    X | wordcount; X | wordwrap(4); X | urlencode; X | striptags; X | e; X | forceescape; X | string; X | int(7)
    X | default('none', true); X | join('.'); X | sort; X | unique | list; X | batch(2) | list
    X[:6]; X[2:]; X[-3:]; X[::-1]; X[0] | d; X[-1] | d; X.upper(); X.title(); X.swapcase(); X.strip(); X.rstrip('-1')
    X.split('-'); X.split(); X.splitlines(); X.partition('-') | list; X.replace('2', v); X.zfill(20); X.find('-1')
    X.startswith(v); X.endswith(v ~ '-1'); X.count('2'); X.removeprefix('web-'); X.isalpha(); X.join(['<', v])
    X == v; X != v; X == 'web-' ~ v ~ '-1'; X < 'b'; v in X; '22' in X; X in [v]; X is eq(v); X is lower; X is string
    'full' if X else 'empty'; {v: 'found'}.get(X); [X, v] | unique | list; {X: [X]}; [X, 'c'] | max
    X ~ v; v ~ X; X ~ '<&>"'; '&' ~ X; X ~ ' # b'; X + v; v + X; X * 2; [X, v] | join('&'); [X, X] | join(v)
    '-'.join([X, v]); '<%s>' % X; '%s' | format(X); '<{}>'.format(X); v | replace('a', X); [X] | map('upper') | list
"""


@pytest.mark.parametrize(
    "value", ["shop", "", " Two words ", "a: b\n- c\n", "no", "12", "<a href='x'>&\"é", MARKERS[4]]
)
def test_an_expression_on_a_macros_or_a_blocks_output_gives_what_it_gives_on_that_text(value):
    expressions = [each.strip() for line in EXPRESSIONS.strip().splitlines() for each in line.split(";")]
    plain = jinja2.Environment()
    lines = "".join(f"\n- {{{{ {each} }}}}" for each in expressions)
    for definition, text in {
        "{% set X = same(v) %}": value,
        "{% set X = full(v) %}": f"web-{value}-1",
        "{% set X %}web-{{ same(v) }}-1{% endset %}": f"web-{value}-1",
    }.items():
        expected = {each: plain.compile_expression(each)(X=text, v=value) for each in expressions}
        assert dict(zip(expressions, spec(definition + lines, v=value), strict=True)) == expected


@pytest.mark.parametrize(
    ("text", "value", "more"),
    [
        ("{{ labels(v) | indent(2) }}", "a: 1\n", {}),
        ("\n  {{ labels(v) | trim | indent(2) }}", "a: 1\n", {}),
        ("\n  {{ labels(v).strip() | string | indent(2) }}", "a: 1\n", {}),
        ("{{ labels(v)[:-1] | indent(2) }}", "a: 1\n", {}),
        ("{{ labels(v) | replace('1', '2') | indent(2) }}", "a: 2\n", {}),
        ("{{ labels(v) | replace(old='1', new='2') | indent(2) }}", "a: 2\n", {}),
        ("{{ (labels(v) ~ 'more: %(k)s' | safe) | format(k=v) | indent(2) }}", "a: 1\n", {"more": "a: 1\n"}),
        ("{{ labels(v | upper) | lower | indent(2) }}", "a: 1\n", {}),
        ("{% filter indent(2) %}{{ labels(v) }}{% endfilter %}", "a: 1\n", {}),
        ("{% set b | indent(2) %}{{ labels(v) }}{% endset %}{{ b }}", "a: 1\n", {}),
        ("{{ (labels(v) ~ 'more: ' ~ v) | indent(2) }}", "a: 1\n", {"more": "a: 1\n"}),
        ("{% set b %}more: 1{% endset %}{{ [labels(v), b] | join('\\n') | indent(2) }}", "a: 1\n", {"more": 1}),
        (
            "{% macro m() %}{{ caller() | indent(2) }}{% endmacro %}{% call m() %}{{ labels(v) }}{% endcall %}",
            "a: 1\n",
            {},
        ),
    ],
)
def test_a_macros_yaml_keeps_its_structure_and_its_values(text, value, more):
    assert spec(text, v="a: 1\n") == {"app": value, "tier": [value], "note": value} | more


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{% filter upper %}a-{{ v }}{% endfilter %}", "A-B: 'C'"),
        ("{% filter title %}a-{{ v }}{% endfilter %}", "A-B: 'c'"),
        ("{% set b %}X{% endset %}{{ b | replace('X', v) }}", "b: 'c'"),
        ("{% set b %}%s-%d{% endset %}{{ b | format(v, 1) }} {{ b % (v, 2) }}", "b: 'c'-1 b: 'c'-2"),
        ("{% set b %}a{}{% endset %}{{ b.format(v) }}", "ab: 'c'"),
        ("{% for letter in same('ab') %}{{ letter }}.{% endfor %}", "a.b."),
        ("{% for each in [[v]] recursive %}{{ each if each is string else loop(each) | upper }}{% endfor %}", "B: 'C'"),
        ("{{ [same(v)] | json_text }}", "[\"b: 'c'\"]"),
        ("{{ {'k': same('a')} | yaml_text }}", "k: a\n"),
        ("{{ same('a') | b64encode }}", "YQ=="),
        ("{{ same(v) | tojson }}", "b: 'c'"),
        ("{{ {'k': v} | tojson }}", {"k": "b: 'c'"}),
        ("{{ '--config=' ~ {'k': 1} | tojson }}", '--config={"k": 1}'),
        ("{{ '[1, 2]' | safe }}", [1, 2]),
        ("{{ ('<' | e) ~ '<' }}", "&lt;<"),
    ],
)
def test_other_ways_to_a_macros_text(text, expected):
    assert spec(text, v="b: 'c'") == expected


@pytest.mark.parametrize(
    ("value", "text"),
    [(True, "true"), (None, "null"), ({"a": [False]}, '{"a": [false]}'), (["a"], '["a"]'), (1.5, "1.5")],
)
@pytest.mark.parametrize(
    "expression",
    [
        *("v ~ ''", "[v] | join", "''.join([v])", "[{'k': v}] | join(attribute='k')", "v | string", "v | text"),
        *("'%s' | format(v)", "'%(k)s' | format(k=v)", "'%s' % (v,)", "'%r' % (v,)", "'{}'.format(v)", "v | trim"),
        *("'{k!s}'.format(k=v)", "'{0.k}'.format({'k': v})", "'{k}'.format_map({'k': v})", "'X' | replace('X', v)"),
        *("v | replace('X', '')", "v | center(1)", "same('') ~ v", "[v] | map('string') | first"),
    ],
)
def test_a_value_is_spelled_as_in_json_wherever_it_becomes_text(expression, value, text):
    assert spec(f"{{{{ {expression} }}}}", v=value) == text


def test_encoded_values_are_spelled_as_in_json_but_a_checksum_stays_as_released():
    assert spec("[{{ true | b64encode }}, {{ {'a': true} | urlencode }}]") == ["dHJ1ZQ==", "a=true"]
    assert spec("{{ {'a': true} | sha256 }}") == hashlib.sha256(b"{'a': True}").hexdigest()


def test_keys_without_some_others_keep_their_order():
    assert spec("{{ (v.keys() - ['d']) | join }}", v=dict.fromkeys("hgfedcba")) == "hgfecba"


def test_numbers_are_still_formatted_as_python_formats_them():
    text = "{{ '%03d|%-5s|%.2f|%*d|%d|%%' % (7, 'a', 0.5, 3, 1, true) }} {{ '{:>4}|{:.1f}|{:x}'.format('a', 2, 255) }}"
    assert spec(text) == "007|a    |0.50|  1|1|%    a|2.0|ff"


@pytest.mark.parametrize("key", ["items", "keys", "values", "get", "copy", "update"])
def test_a_key_that_is_also_a_method_of_dict_is_a_key(key):
    text = f"[{{{{ v.{key} | default(0) }}}}, {{{{ v['{key}'] is defined }}}}, {{{{ v.items() | list | length }}}}]"
    assert spec(text, v={}) == [0, False, 0]
    assert spec(text, v={key: 5}) == [5, True, 1]
    with pytest.raises(InputError, match=f"a.yaml.j2:4: .*'{key}'"):
        spec(f"{{% if v.{key} %}}a{{% endif %}}", v={})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ 'a' ~ 'b'.upper }}", "has no attribute 'upper'"),
        ("{{ 'a' ~ [1] | map('string') }}", "add `| list`"),
        ("{{ {'a': 1}.keys() | string }}", "a dict_keys cannot be printed"),
        ("{{ 'a' ~ same }}", "a Macro cannot be printed"),
        ("{{ [1] | map('string') | sha256 }}", "cannot be printed"),
        ("{{ 'a' ~ [nothing] }}", "'nothing' is undefined"),
        ("{{ [nothing] | tojson }}", "'nothing' is undefined"),
        ("{{ '%(k)s' | format(a=1) }}", "'k' is undefined"),
        ("{{ '%s %s' % 1 }}", "not enough arguments"),
        ("{{ '%s' % (1, 2) }}", "not all arguments"),
        ("{{ '{0.__class__}'.format('') }}", "unsafe"),
        ("{{ fail(full('a')) }}", "web-a-1"),
        ("{% autoescape true %}{% endautoescape %}", "`autoescape` is not supported"),
    ],
)
def test_what_has_no_text_is_an_error_with_its_line(text, message):
    with pytest.raises(InputError) as error:
        spec(text)
    assert error.value.problem.startswith("templates/web/a.yaml.j2:4: ")
    assert message in error.value.problem


def test_an_error_about_the_output_shows_a_value_and_not_its_token():
    with pytest.raises(InputError, match="colour") as error:
        spec("\n  {{ v }}: 1\n  {{ v }}: 2", v="colour")
    assert "ue001" not in ascii(str(error.value))


@pytest.mark.parametrize("text", MARKERS)
def test_private_use_characters_are_text_like_any_other(text):
    escaped = text.encode("unicode_escape").decode()
    places = [
        text,
        f'"{escaped}"',
        f"{{% raw %}}{text}{{% endraw %}}",
        f"{{{{ '{text}' }}}}",
        f"{{% set b %}}{text}{{% endset %}}{{{{ b | text }}}}",
        "{{ same('') ~ v }}",
        "{{ v | safe }}",
        "{% include '_text' %}",
    ]
    assert spec("".join(f"\n- {place}" for place in places), {"_text": text}, v=text) == [text] * len(places)


def test_namespace_is_both_our_variable_and_jinjas_function():
    count = (
        "{% set found = namespace(count=0) %}{% for _ in 'abc' %}{% set found.count = found.count + 1 %}{% endfor %}"
    )
    library = {"_lib.j2": f"{{% macro count() %}}{count}{{{{ found.count }}}}{{% endmacro %}}"}
    text = count + "{% import '_lib.j2' as lib %}[{{ namespace }}, {{ found.count }}, {{ lib.count() }}]"
    assert spec(text, library, namespace="shop") == ["shop", 3, 3]


@pytest.mark.parametrize("value", [0, False, "", [], "text"])
def test_optional_leaves_a_key_out_only_for_null(value):
    text = (
        "{% macro m(x) %}\nb: {{ x | optional }}\nc: 1\n{% endmacro %}\n  a: {{ v | optional }}{{ m(v) | indent(2) }}"
    )
    assert spec(text, v=value) == {"a": value, "b": value, "c": 1}
    assert spec(text, v=None) == {"c": 1}


@pytest.mark.parametrize(
    "text",
    ["[{{ N }}]", "a{{ N }}", "\n  {{ N }}: a", "{{ [N] }}", "{{ N ~ 'a' }}", "{{ N | upper }}", "{{ N | b64encode }}"],
)
def test_optional_must_be_the_whole_value_of_a_key(text):
    with pytest.raises(InputError, match="`optional` is not the whole value of a key"):
        spec(text.replace("N", "none | optional"))


def test_templates_with_the_same_text_share_nothing_else():
    counter = "{% set runs = namespace(n=0) %}{% macro next() %}{% set runs.n = runs.n + 1 %}{{ runs.n }}{% endmacro %}"
    text = "{% import '_count' as count %}[{% include '_own' %}, {{ count.next() }}, {{ v }}]"
    for own in "ab":
        assert spec(text, {"_own": own, "_count": counter}, v=own) == [own, 1, own]
    for path in ("one/a.j2", "other/a.j2"):
        with pytest.raises(InputError, match=f"^{path}:1: "):
            Templates({"a.j2": TextFile(path, "{{ nothing }}")}).objects("a.j2", {})
