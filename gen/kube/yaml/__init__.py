"""YAML as kubectl reads it, written so that every common reader agrees. Text in, text out.

Python's YAML libraries give `on`, `0644` and `1e3` other types than kubectl does, so ruamel.yaml only parses and
emits here. What a scalar means, and when it needs quotes, is decided in `scalars`.
"""

from gen.kube.yaml.editing import edited
from gen.kube.yaml.lines import line_of
from gen.kube.yaml.reading import load, load_all
from gen.kube.yaml.scalars import kustomize_alters
from gen.kube.yaml.writing import dump, dump_object

__all__ = ["dump", "dump_object", "edited", "kustomize_alters", "line_of", "load", "load_all"]
