"""Properties of the small parsers behind `factor`."""

import jinja2
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from gen import yaml
from gen.fleet import template_text
from gen.fleet.template_text import Expression
from gen.kube.paths import leaves
from gen.kube.text_patterns import Slot, solve

PIECES = ["{", "}", "%", "#", " ", "\n", "-", "a", "{{", "}}", "{% raw %}", "{% endraw %}", "{%- endraw -%}"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
TREES = st.dictionaries(
    st.sampled_from(["a", "b #c", "d"]),
    st.recursive(TEXTS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("k"), inner), max_leaves=4),
    min_size=1,
)


@given(TEXTS, TEXTS)
def test_jinja_gives_back_any_text_around_an_expression(before, after):
    _, text = template_text.write("a.yaml", before + Expression(("env",)).placeholder + after, None)
    assert jinja2.Template(text, keep_trailing_newline=True).render(env="ENV") == f"{before}ENV{after}"


@given(TREES, st.booleans())
def test_comments_go_in_at_any_field_and_come_out_again(tree, is_inline):
    text = yaml.dump(tree)
    comments = [yaml.Comment(path, f"# note {number}", is_inline) for number, (path, _) in enumerate(leaves(tree))]
    commented = yaml.with_comments(text, comments)
    assert YAML(typ="safe").load(commented) == tree
    found = yaml.comments_in(commented)
    assert sorted(each.text for each in found) == sorted(each.text for each in comments)
    assert yaml.without_comments(commented, found) == text


@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_a_value_is_found_again_in_its_text(before, old, new, after):
    assert solve([before, Slot(("x",), old), after], before + new + after) == {("x",): new}
