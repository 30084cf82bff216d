"""Reads YAML as kubectl does, and writes YAML on which every common reader agrees. It opens no files.

Python's YAML libraries give `on`, `0644` and `1e3` other types than kubectl does, so ruamel.yaml only parses and
emits here. What a scalar means, and when it needs quotes, is decided in `scalars`.
"""

from gen.yaml.comments import Comment, comments_in, with_comments, with_missing_comments, without_comments
from gen.yaml.editing import edit, edit_all
from gen.yaml.lines import line_of
from gen.yaml.reading import load, load_all
from gen.yaml.scalars import kustomize_alters, kustomize_refuses, kustomize_retypes
from gen.yaml.writing import dump

__all__ = [
    "Comment",
    "comments_in",
    "dump",
    "edit",
    "edit_all",
    "kustomize_alters",
    "kustomize_refuses",
    "kustomize_retypes",
    "line_of",
    "load",
    "load_all",
    "with_comments",
    "with_missing_comments",
    "without_comments",
]
