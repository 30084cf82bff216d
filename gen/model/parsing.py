"""Reads a YAML file into a model, with errors that give the line, the key and the next step."""

import difflib
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import itemgetter
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationError
from pydantic.alias_generators import to_camel
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, ErrorDetails
from pydantic_core.core_schema import no_info_before_validator_function

from gen import yaml
from gen.apiserver.naming_rules import DNS_LABEL, LABEL_KEY, LABEL_VALUE
from gen.errors import InputError
from gen.kube.objects import dig
from gen.kube.paths import ABSENT, get, show
from gen.model import names
from gen.model.values import merge_values

FORMAT_VERSION = 1


class Model(BaseModel):
    """Keys are camelCase as in Kubernetes, and an unknown one is an error: it is probably a typo."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        alias_generator=to_camel,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def _matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not {rule}")
        return text

    return AfterValidator(check)


def _name(text: str) -> str:
    if not names.is_name(text):
        raise ValueError(f"{text!r} is not a name of {names.NAME_RULE}")
    return text


def _ref_key(text: str) -> str:
    if text.count("/") != 2:
        raise ValueError("should be KIND/NAMESPACE/NAME")
    return text


@dataclass(frozen=True)
class Shorthand:
    """A second way to write a field, which editors are told about too."""

    expand: Callable[[Any], Any]
    other_form: Callable[[JsonSchemaValue], JsonSchemaValue]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return no_info_before_validator_function(self.expand, handler(source))

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        full = handler(core)
        return {"anyOf": [full, self.other_form(full)]}


def short_for(key: str) -> Shorthand:
    """Lets a string stand for a mapping with this one key."""
    return Shorthand(lambda value: {key: value} if isinstance(value, str) else value, lambda _: {"type": "string"})


# Lets one item stand for a list of it.
listed = Shorthand(lambda value: value if isinstance(value, list | tuple) else [value], itemgetter("items"))

RefKey = Annotated[str, AfterValidator(_ref_key)]
Namespace = Annotated[str, _matching(DNS_LABEL, "the name of a namespace")]
Name = Annotated[str, AfterValidator(_name)]
LabelKey = Annotated[str, _matching(LABEL_KEY, "a legal key")]
LabelValue = Annotated[str, _matching(LABEL_VALUE, "a legal label value")]
Duration = Annotated[str, _matching(r"(\d+(\.\d+)?(ms|s|m|h))+", "a duration such as 10m")]

M = TypeVar("M", bound=Model)

_NEXT_STEPS = {
    "missing": "Add it.",
    "string_type": "If it is meant as text, put it in quotes.",
    "model_type": "Write it as `key: value` lines.",
}


@dataclass(frozen=True)
class Layer:
    source: str
    text: str
    data: Any

    @classmethod
    def of(cls, text: str, source: str) -> "Layer":
        data = yaml.load(text, source)
        check_version(data, source)
        return cls(source, text, _without_blanks({} if data is None else data))


def parse(model: type[M], text: str, source: str) -> M:
    return validate(model, [Layer.of(text, source)])


def validate(model: type[M], layers: Sequence[Layer], appended: Container[str] = ()) -> M:
    """The layers merged, each over those before it."""
    data: Any = reduce(lambda below, layer: merge_values(below, layer.data, appended), layers, {})
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, which would mislead.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise _explained(first, model, data, layers) from None


def check_version(data: Any, source: str) -> None:
    version = dig(data, "version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{source} has format version {version}, and this gitops-gen reads up to {FORMAT_VERSION}",
            "Upgrade gitops-gen.",
        )


def _without_blanks(data: Any, parent: str = "") -> Any:
    """A key whose lines are all commented out reads as null. It means the same as no key, unless it is a name."""
    if not isinstance(data, dict) or parent in ("values", "settings", "spec", "requests", "registries"):
        return data
    is_named = parent in ("apps", "instances", "operators")
    return {
        key: _without_blanks({} if value is None else value, "" if is_named else key)
        for key, value in data.items()
        if is_named or value is not None
    }


def _explained(error: ErrorDetails, model: type[Model], data: Any, layers: Sequence[Layer]) -> InputError:
    path: tuple[str | int, ...] = ()
    for step in error["loc"]:  # which also names the branches of unions
        if get(data, (*path, step)) is not ABSENT or (error["type"] == "missing" and step == error["loc"][-1]):
            path = (*path, step)
    guilty = next((layer for layer in reversed(layers) if get(layer.data, path) == get(data, path)), layers[-1])
    where = f"{guilty.source}:{yaml.line_of(guilty.text, path)}"
    if error["type"] == "extra_forbidden":
        known = _keys_at(model, path[:-1])
        close = difflib.get_close_matches(str(path[-1]), known, n=1)
        next_step = f"Did you mean {close[0]}?" if close else f"Remove it. Known here: {', '.join(known)}."
        return InputError(f"{where}: unknown key {show(path)}", next_step)
    cause = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    cause = re.sub(r"a valid dictionary( or instance of \w+)?", "a mapping", cause)
    return InputError(f"{where}: {show(path) or 'the file'}: {cause}", _NEXT_STEPS.get(error["type"], "Correct it."))


def _keys_at(model: type[Model], path: tuple[str | int, ...]) -> list[str]:
    """The keys that the mapping at `path` may have."""
    schema = model.model_json_schema()

    def resolved(node: Any, step: str | int | None) -> Any:
        while "anyOf" in node:
            node = node["anyOf"][0]
        if "$ref" in node:
            return schema["$defs"][node["$ref"].rpartition("/")[2]]
        # A list of one may be written without its brackets.
        return resolved(node["items"], step) if "items" in node and not isinstance(step, int) else node

    node: Any = schema
    for step in path:
        node = resolved(node, step)
        any_key = node.get("additionalProperties") or next(iter(node.get("patternProperties", {}).values()), None)
        node = dig(node, "properties", str(step)) or node.get("items") or any_key
    return list(resolved(node, None)["properties"])
