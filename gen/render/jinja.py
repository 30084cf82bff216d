"""Runs a template, so that a value always arrives as that value, whatever YAML would make of its text.

A printed string or collection goes through the YAML parser as an opaque token, and is put back afterwards.
"""

import base64
import hashlib
import json
import re
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import jinja2
from jinja2.exceptions import SecurityError
from jinja2.filters import do_indent
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from gen import yaml
from gen.errors import InputError
from gen.kube.objects import Obj, objects_in
from gen.model.sources import Text

OUTPUT_LIMIT = 16 << 20  # characters from one template
_TOKEN = re.compile("\ue001([0-9a-fA-F]+)\ue002")


class Templates:
    """A set of files that may include and import each other by name."""

    def __init__(self, files: Mapping[str, Text]) -> None:
        self._files = files
        # With autoescape on, Jinja marks what macros and blocks give as Markup, which tells YAML from values.
        self._jinja = _Sandbox(
            loader=jinja2.FunctionLoader(
                lambda name: (files[name].text, files[name].path, None) if name in files else None
            ),
            undefined=jinja2.StrictUndefined,
            autoescape=True,
            finalize=_printed,
            keep_trailing_newline=True,
            extensions=["jinja2.ext.loopcontrols"],
        )
        del self._jinja.filters["random"], self._jinja.globals["lipsum"]
        self._jinja.filters.update(_FILTERS)
        self._jinja.globals["fail"] = _fail

    def objects(self, name: str, variables: Mapping[str, Any]) -> list[Obj]:
        """The objects of one file. Only a name that ends in `.j2` is a template."""
        file = self._files[name]
        is_template = name.endswith(".j2")
        source = f"the output of {file.path}" if is_template else file.path
        documents = yaml.load_all(self._text(name, variables) if is_template else file.text, source)
        return [
            obj
            for line, document in documents
            for obj in objects_in(_restored(document, source) if is_template else document, f"{source}:{line}")
        ]

    def _text(self, name: str, variables: Mapping[str, Any]) -> str:
        pieces, size = [], 0
        try:
            for piece in self._jinja.get_template(name).generate(variables):
                pieces.append(piece)
                if (size := size + len(piece)) > OUTPUT_LIMIT:
                    raise _too_large()
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{error.filename}:{error.lineno}: {error.message}", "Correct the template.") from None
        except Exception as error:  # a template can make any of Python's
            raise self._explained(name, error) from None
        return "".join(pieces)

    def _explained(self, name: str, error: Exception) -> InputError:
        paths = {file.path for file in self._files.values()}
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
        where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else self._files[name].path
        if isinstance(error, jinja2.UndefinedError):
            problem = re.sub(r"'dict object' has no attribute ('.*')", r"\1 is undefined", str(error))
            return InputError(f"{where}: {problem}", "Correct the name, or give it a value in app.yaml or the overlay.")
        problem = f"there is no {error} to include" if isinstance(error, jinja2.TemplateNotFound) else str(error)
        return InputError(f"{where}: {problem}", "Correct the template or its values.")


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        """`instance.values` means the key, not the method."""
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        sizes = [len(each) if isinstance(each, str | list | tuple) else each for each in (left, right)]
        repeats = isinstance(left, str | list | tuple) or isinstance(right, str | list | tuple)
        if (operator == "**" and right > 64) or (repeats and sizes[0] * sizes[1] > OUTPUT_LIMIT):
            raise _too_large()
        return super().call_binop(context, operator, left, right)


def _too_large() -> SecurityError:
    return SecurityError(f"the output is larger than the limit of {OUTPUT_LIMIT >> 20} MiB")


@jinja2.pass_context  # or Jinja would apply it to constants ahead of time
def _printed(_: Any, value: Any) -> str:
    if isinstance(value, Markup):
        return value
    if value is None or isinstance(value, bool | int | float):
        return json.dumps(value)
    return f"\ue001{json.dumps(value, default=_refuse).encode().hex()}\ue002"


def _refuse(value: Any) -> NoReturn:
    if isinstance(value, jinja2.Undefined):
        str(value)  # raises, with the name
    raise TypeError(f"a {type(value).__name__} cannot be printed; for a sequence, add `| list`")


def _restored(value: Any, source: str) -> Any:
    if isinstance(value, list):
        return [_restored(item, source) for item in value]
    if isinstance(value, dict):
        mapping = {_spelt(key): _restored(item, source) for key, item in value.items()}
        if len(mapping) < len(value):
            raise InputError(f"{source}: a mapping has the same key twice: {', '.join(mapping)}", "Remove one.")
        return mapping
    if not isinstance(value, str):
        return value
    return _meaning(whole) if (whole := _TOKEN.fullmatch(value)) else _spelt(value)


def _meaning(token: re.Match[str]) -> Any:
    return json.loads(bytes.fromhex(token[1]))


def _spelt(text: str) -> str:
    """Inside other text, a collection is spelt as JSON."""
    return _TOKEN.sub(lambda token: value if isinstance(value := _meaning(token), str) else json.dumps(value), text)


def _as_text(value: Any) -> str:
    return _spelt(str.__str__(value)) if isinstance(value, Markup) else str(value)


def _fail(message: str) -> NoReturn:
    raise ValueError(message)


def _indent(value: Any, *args: Any, **options: Any) -> Any:
    """A value's lines need no indenting. A macro's do."""
    return do_indent(value, *args, **options) if isinstance(value, Markup) else value


_FILTERS: dict[str, Callable[..., Any]] = {
    "indent": _indent,
    "text": _as_text,
    "yaml_text": lambda value: yaml.dump(json.loads(json.dumps(value, default=_refuse))),
    "json_text": lambda value: json.dumps(value, default=_refuse),
    "b64encode": lambda value: base64.b64encode(_as_text(value).encode()).decode(),
    "sha256": lambda value: hashlib.sha256(_as_text(value).encode()).hexdigest(),
}
