"""Reads a YAML file into a model, with errors that give the line, the key and the next step."""

import difflib
import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from gen.errors import InputError
from gen.kube import yaml
from gen.kube.objects import dig
from gen.kube.paths import ABSENT, get, show
from gen.model import names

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


_WORD = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"
Name = Annotated[str, AfterValidator(_name)]
LabelKey = Annotated[str, _matching(rf"([a-z0-9]([a-z0-9.-]{{0,251}}[a-z0-9])?/)?{_WORD}", "a legal key")]
LabelValue = Annotated[str, _matching(f"({_WORD})?", "a legal label value")]
Duration = Annotated[str, _matching(r"(\d+(\.\d+)?(ms|s|m|h))+", "a duration such as 10m")]

M = TypeVar("M", bound=Model)

_NEXT_STEPS = {
    "missing": "Add it.",
    "string_type": "If it is meant as text, put it in quotes.",
    "model_type": "Write it as `key: value` lines.",
}


def parse(model: type[M], text: str, source: str) -> M:
    data = yaml.load(text, source)
    check_version(data, source)
    try:
        return model.model_validate(_without_blanks({} if data is None else data))
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, which would mislead.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise _explained(first, model, data, text, source) from None


def check_version(data: Any, source: str) -> None:
    version = dig(data, "version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{source} has format version {version}, and this gitops-gen reads up to {FORMAT_VERSION}",
            "Upgrade gitops-gen.",
        )


def _without_blanks(data: Any) -> Any:
    """A key whose lines are all commented out reads as null. It means the same as no key."""
    if not isinstance(data, dict):
        return data
    return {
        key: value if key == "values" else _without_blanks(value) for key, value in data.items() if value is not None
    }


def _explained(error: ErrorDetails, model: type[Model], data: Any, text: str, source: str) -> InputError:
    path: tuple[str | int, ...] = ()
    for step in error["loc"]:  # which also names the branches of unions
        if get(data, (*path, step)) is not ABSENT or (error["type"] == "missing" and step == error["loc"][-1]):
            path = (*path, step)
    where = f"{source}:{yaml.line_of(text, path)}"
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

    def resolved(node: Any) -> Any:
        node = next((option for option in node.get("anyOf", ()) if "$ref" in option), node)
        return schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node

    node = schema
    for step in path:
        node = resolved(dig(node, "properties", str(step)) or node.get("items") or node["additionalProperties"])
    return list(node["properties"])
