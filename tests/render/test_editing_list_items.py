"""A list item keeps its comments when its first key, which shares a line with the dash, is removed."""

import pytest

from gen import yaml
from tests.support import container_of, deployment

TEXT = """\
list:
  # about the item
  - first: 1  # goes with its key
    # about the second
    second: 0644  # a mode
    third:
    - a  # an element
"""


@pytest.mark.parametrize(
    ("item", "lines"),
    [
        ({"second": 420, "third": ["a"]}, "    # about the second\n  - second: 0644  # a mode\n    third:\n"),
        ({"second": 2, "third": ["a"]}, "    # about the second\n  - second: 2  # a mode\n    third:\n"),
        ({"third": ["a"]}, "    # about the second\n  - third:\n"),
        (
            {"new": 1, "newer": 2, "second": 420, "third": ["a"]},
            "  - new: 1\n    newer: 2\n    # about the second\n    second: 0644  # a mode\n    third:\n",
        ),
    ],
)
def test_the_dash_moves_to_the_next_key(item, lines):
    edited = yaml.edit(TEXT, "file", yaml.load(TEXT, "file"), {"list": [item]})
    assert edited == f"list:\n  # about the item\n{lines}    - a  # an element\n"


def test_a_hyphen_in_a_comment_is_not_taken_for_the_dash():
    text = "list:\n- # a well-known item\n  # - old\n  a: 1\n- b: 2  # stays\n"
    assert yaml.edit(text, "file", yaml.load(text, "file"), {"list": [{"b": 2}]}) == "list:\n- b: 2  # stays\n"


def test_refresh_keeps_the_comments_of_a_container_that_loses_its_first_key(offline):
    offline.adopt_dump(deployment(container={"tty": True}))
    path = offline.source_of("Deployment/web")
    head = offline.read(path).partition("      - name: app\n")[0]
    offline.write(
        path, f"{head}      - tty: true\n        name: app  # ours\n        image: example.com/app:1  # pinned\n"
    )
    offline.adopt_dump(deployment(), args=["--refresh"])
    assert "tty" not in container_of(offline.output()["Deployment/web"])
    assert offline.read(path) == f"{head}      - name: app  # ours\n        image: example.com/app:1  # pinned\n"
