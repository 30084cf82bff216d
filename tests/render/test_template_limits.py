"""A template that would never end, or would fill the memory, is refused. One that is only large is not."""

import pytest

from gen.errors import InputError
from gen.model.documents import TextFile
from gen.render.jinja import Templates
from gen.render.templating import budget

TWICE = "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}"


def forever(body, condition=""):
    return f"{{% for a in range(99999) %}}{{% for b in range(99999) {condition} %}}{body}{{% endfor %}}{{% endfor %}}"


def growing(start, step):
    return f"{{% set n = namespace(x={start}) %}}{{% for _ in range(99) %}}{{% set n.x = {step} %}}{{% endfor %}}"


def run(text, **variables):
    return Templates({"a.j2": TextFile("a.j2", f"\n{text}")}).objects("a.j2", variables)


def test_a_loop_that_prints_nothing_is_refused_with_its_line(offline):
    offline.write("templates/web/a.yaml.j2", "\n" + forever(""))
    offline.configure(apps={"shop": {"template": "web"}})
    assert "templates/web/a.yaml.j2:2: the template takes more than the limit of 5,000,000 steps" in offline.refuses(
        "render"
    )


@pytest.mark.parametrize(
    "text",
    [
        forever("", "if false"),
        forever("{% continue %}"),
        "{% set kept %}" + forever("a") + "{% endset %}",
        "{% set text = 'a' * 9999 %}{% set kept %}{% for a in range(999) %}{{ text }}{% endfor %}{% endset %}",
        growing("'\"'", "n.x | json_text"),
        TWICE,
        "{% set d = d + 1 %}{% if d < 40 %}{% include 'a.j2' %}{% include 'a.j2' %}{% endif %}",
        "{% for a in [1, 2] recursive %}{% if loop.depth < 40 %}{{ loop([1, 2]) }}{% endif %}{% endfor %}",
        "{% for a in range(99) %}{% set b = range(9999) | sum %}{% endfor %}",
        "{% set all = range(9999) | list %}{{ all | select('in', all) | list | length }}",
        "{% set all = range(9999) | list %}{% for a in range(999) if -1 in all %}{% endfor %}",
        "{% set text = 'a' * 999999 %}{% for a in range(99) if text.count('b') %}{% endfor %}",
        "{% set all = [range(999) | list] %}{% for a in range(99) if all | yaml_text %}{% endfor %}",
        "{{ ([[1]] * 9999) | sum(start=[]) | length }}",
    ],
)
def test_every_way_to_repeat_work_is_counted(monkeypatch, text):
    monkeypatch.setattr(budget, "STEP_LIMIT", 100_000)
    with pytest.raises(InputError, match=r"a\.j2:\d: the template takes more than the limit"):
        run(text, d=0)


@pytest.mark.parametrize(
    "text",
    [
        *(growing("'a'", step) for step in ("n.x ~ n.x", "n.x + n.x", "[n.x, n.x] | join", "'%s%s' % (n.x, n.x)")),
        *(growing("[1]", step) for step in ("n.x + n.x", "[n.x, n.x]", "{'a': n.x, 'b': n.x}", "dict(a=n.x, b=n.x)")),
        growing("'aa'", "n.x.replace('a', n.x)"),
        growing("3", "n.x * n.x"),
        growing("3", "n.x ** 64"),
        "{% set kept %}{% for a in range(99999) %}" + "a" * 200 + "{% endfor %}{% endset %}",
        *(
            f"{{{{ {expression} }}}}".replace("HUGE", "99999999999")
            for expression in (
                *("'a' | center(HUGE)", "'a'.ljust(HUGE)", "'a'.zfill(HUGE)", "'\t'.expandtabs(999999999)"),
                *("'%HUGEs' % 'a'", "'%*s' | format(HUGE, 'a')", "'{:HUGE}'.format(1)", "'{:.{}f}'.format(1, HUGE)"),
                *("'a\\nb' | safe | indent(HUGE)", "[1] | tojson(HUGE)", "[1] | batch(HUGE, 0) | list", "2 ** HUGE"),
                *("[1] | slice(HUGE) | list", "1 | round(HUGE, 'ceil')", "[['a' * 99999] * 99] * 99", "HUGE * 'a'"),
                *("range(99999) | join('a' * 999999)", "('a' * 999999) | replace('a', 'b' * 999999)"),
                *("('a' * 999999) | wordwrap(1)", "{}.fromkeys(range(9999), 'a' * 999999)"),
            )
        ),
    ],
)
def test_every_way_to_make_a_huge_value_is_refused(text):
    with pytest.raises(InputError, match=r"a\.j2:2: .* is larger than the limit"):
        run(text)


def test_a_file_that_includes_itself_is_refused():
    with pytest.raises(InputError, match=r"a\.j2:2: the recursion is too deep"):
        run("{% include 'a.j2' %}")


def test_a_large_ordinary_template_is_rendered_and_each_run_has_its_own_budget(monkeypatch):
    monkeypatch.setattr(budget, "STEP_LIMIT", budget.STEP_LIMIT // 5)
    text = (
        "{% macro key(name) %}{{ name | lower }}.conf{% endmacro %}{% set seen = namespace(names=[]) %}"
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: { "
        "{% for name, port in ports.items() if name in ports %}{% set seen.names = seen.names + [name] %}"
        "{{ key(name) }}: {{ '%s:%d of %d' | format(name, port, ports | length) }},{% endfor %} }}"
    )
    templates = Templates({"a.j2": TextFile("a.j2", text)})
    for _ in range(3):
        [obj] = templates.objects("a.j2", {"ports": {f"Host{number}": number for number in range(2000)}})
        assert (len(obj["data"]), obj["data"]["host7.conf"]) == (2000, "Host7:7 of 2000")
