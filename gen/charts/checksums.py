"""The fields by which a chart restarts pods when a ConfigMap or a Secret changes."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

from gen.kube.kinds import CONFIG_MAP, SECRET
from gen.kube.needs import needs_of
from gen.kube.objects import Obj, Ref
from gen.kube.paths import Item, Path
from gen.model.rendered_charts import ChartObject

_NAME = re.compile(r"checksum|hash|sha\d*(sum)?(\b|_)|digest", re.IGNORECASE)
_VALUE = re.compile(r"[0-9a-f]{6,128}")
_SHA_256_LENGTH = 64


def is_annotation(path: Path) -> bool:
    return path[-3:-1] == ("metadata", "annotations")


def name_of_mark(path: Path) -> str:
    """Return the name of the label, annotation or environment variable at a path. Empty for any other field."""
    if is_annotation(path) or path[-3:-1] == ("metadata", "labels"):
        return str(path[-1])
    if len(path) > 2 and path[-3] == "env" and path[-1] == "value" and isinstance(path[-2], Item):
        return str(dict(path[-2].key).get("name", ""))
    return ""


def is_checksum(path: Path, value: Any) -> bool:
    name = name_of_mark(path)
    if not name or not isinstance(value, str) or not _VALUE.fullmatch(value.strip()):
        return False
    if path[-1] == "value":  # a variable such as PASSWORD_HASH is no checksum
        return "checksum" in name.lower()
    is_on_pods = is_annotation(path) and len(path) > 3
    return bool(_NAME.search(name)) or (is_on_pods and len(value) == _SHA_256_LENGTH)


def steady_checksum(workload: Obj, path: Path, length: int, objects: Sequence[ChartObject]) -> str:
    """Return a checksum in place of one that covers a made-up value.

    It changes when the rest of what the pods read does. A checksum whose name speaks of a Secret ignores ConfigMaps.
    """
    needed = {(need.target.kind, need.target.name) for need in needs_of(workload)}
    covers_config_maps = "secret" not in name_of_mark(path).lower()
    covered: dict[str, Any] = {}
    for each in objects:
        ref = Ref.of(each.obj)
        if (ref.kind, ref.name) not in needed:
            continue
        if ref.kind == SECRET:
            covered[ref.key] = each.secret_keys
        elif ref.kind == CONFIG_MAP and covers_config_maps:
            covered[ref.key] = [each.obj.get("data"), each.obj.get("binaryData")]
    return hashlib.shake_256(json.dumps(covered, sort_keys=True).encode()).hexdigest(length)[:length]
