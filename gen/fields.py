"""The base class and the field types of the settings that people write."""

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from textwrap import dedent
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    GetPydanticSchema,
)
from pydantic.alias_generators import to_camel
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema
from pydantic_core.core_schema import literal_schema, no_info_before_validator_function

from gen.apiserver.naming_rules import DNS_LABEL, LABEL_KEY, LABEL_VALUE

# Keys are camelCase as in Kubernetes, and an unknown one is an error: it is probably a typo.
FILE_RULES = ConfigDict(extra="forbid", alias_generator=to_camel, defer_build=True)


class Model(BaseModel):
    """Settings in a file that people write. A field's docstring becomes its help in editors."""

    model_config = ConfigDict(**FILE_RULES, frozen=True)

    if TYPE_CHECKING:
        # mypy cannot check the keys that `model_copy` is given, so it is told to refuse the call.
        model_copy: ClassVar[None]  # type: ignore[assignment]

    @classmethod
    def __get_pydantic_json_schema__(cls, core: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        """Describe each field by its docstring. pydantic's own setting for that reads the source at every start."""
        schema = handler(core)
        properties = handler.resolve_ref_schema(schema)["properties"]
        for base in reversed(cls.__mro__):
            if issubclass(base, Model):
                for name, text in _field_docstrings(base):
                    properties[cls.model_fields[name].alias]["description"] = text
        return schema


def _field_docstrings(model: type) -> Iterator[tuple[str, str]]:
    """Yield the name and the docstring of each field that has one."""
    if not inspect.get_annotations(model):  # it only joins others, and may have no source
        return
    definition = ast.parse(dedent(inspect.getsource(model))).body[0]
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, inspect.cleandoc(text)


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
    """Let a string stand for a mapping with this one key."""
    return Shorthand(lambda value: {key: value} if isinstance(value, str) else value, lambda _: {"type": "string"})


# Lets one item stand for a list of it.
one_or_list = Shorthand(lambda value: value if isinstance(value, list | tuple) else [value], itemgetter("items"))


def one_of(table: Iterable[str]) -> GetPydanticSchema:
    """Allow only the names in a table, such as that of the appliers."""
    return GetPydanticSchema(lambda _type, _handler: literal_schema(list(table)))


def matching(pattern: str, rule: str) -> AfterValidator:
    """Allow only text that matches the pattern. `rule` describes that in errors."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not {rule}")
        return text

    return AfterValidator(check)


def _check_ref_key(text: str) -> str:
    if text.count("/") != 2:
        raise ValueError("should be KIND/NAMESPACE/NAME")
    return text


RefKey = Annotated[str, AfterValidator(_check_ref_key)]
Namespace = Annotated[str, matching(DNS_LABEL, "the name of a namespace")]
LabelKey = Annotated[str, matching(LABEL_KEY, "a legal key")]
LabelValue = Annotated[str, matching(LABEL_VALUE, "a legal label value")]
Duration = Annotated[str, matching(r"(\d+(\.\d+)?(ms|s|m|h))+", "a duration such as 10m")]
