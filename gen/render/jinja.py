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
from gen.kube.objects import Obj
from gen.model.documents import TextFile, objects_in

OUTPUT_LIMIT = 16 << 20  # characters from one template
_MAX_EXPONENT = 64
_SEQUENCE = (str, list, tuple)
# A value as JSON, in hexadecimal, between two private-use characters.
_TOKEN = re.compile("\ue001([0-9a-fA-F]+)\ue002")
_LEFT_OUT = "\ue001\ue002"  # what the filter `optional` prints for null


class Templates:
    """A set of files that may include and import each other by name."""

    def __init__(self, files: Mapping[str, TextFile]) -> None:
        self._files = files
        # With autoescape on, Jinja marks what macros and blocks give as Markup, which tells YAML from values.
        self._jinja = _Sandbox(
            loader=jinja2.FunctionLoader(self._source),
            undefined=jinja2.StrictUndefined,
            autoescape=True,
            finalize=_print_value,
            keep_trailing_newline=True,
            extensions=["jinja2.ext.loopcontrols"],
        )
        del self._jinja.filters["random"], self._jinja.globals["lipsum"]
        self._jinja.filters.update(_FILTERS)
        self._jinja.globals["fail"] = _fail

    def objects(self, name: str, variables: Mapping[str, Any]) -> list[Obj]:
        """Return the objects of one file. Only a name that ends in `.j2` is a template."""
        file = self._files[name]
        is_template = name.endswith(".j2")
        source = f"the output of {file.path}" if is_template else file.path
        documents = yaml.load_all(self._text(name, variables) if is_template else file.text, source)
        return [
            obj
            for line, document in documents
            for obj in objects_in(_restored(document, source) if is_template else document, f"{source}:{line}")
        ]

    def _source(self, name: str) -> tuple[str, str, None] | None:
        """Return a file's text and path in the form that Jinja's loader wants, or None if there is no such file."""
        if name not in self._files:
            return None
        file = self._files[name]
        return file.text, file.path, None

    def _text(self, name: str, variables: Mapping[str, Any]) -> str:
        """Run a template and return its output, which still holds tokens in place of the printed values."""
        pieces = []
        size = 0
        try:
            for piece in self._jinja.get_template(name).generate(variables):
                pieces.append(piece)
                size += len(piece)
                if size > OUTPUT_LIMIT:
                    raise _too_large()
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{error.filename}:{error.lineno}: {error.message}", "Correct the template.") from None
        except Exception as error:  # a template can raise any exception
            raise self._template_error(name, error) from None
        return "".join(pieces)

    def _template_error(self, name: str, error: Exception) -> InputError:
        """Return the error to show for an exception in a template, with the template's file and line."""
        paths = {file.path for file in self._files.values()}
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
        where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else self._files[name].path
        if isinstance(error, jinja2.UndefinedError):
            problem = re.sub(r"'dict object' has no attribute ('.*')", r"\1 is undefined", str(error))
            return InputError(f"{where}: {problem}", "Correct the name, or give it a value in app.yaml or the overlay.")
        problem = f"there is no {error} to include" if isinstance(error, jinja2.TemplateNotFound) else str(error)
        return InputError(f"{where}: {problem}", "Correct the template or its values.")


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, with limits on the operators that could fill the memory."""

    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Look up a mapping's key before its attribute, so that `instance.values` is not the method of dict."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        """Evaluate `*` or `**`, unless the result could be too large."""
        if operator == "**" and right > _MAX_EXPONENT:
            raise _too_large()
        is_repetition = isinstance(left, _SEQUENCE) or isinstance(right, _SEQUENCE)
        if is_repetition and _size(left) * _size(right) > OUTPUT_LIMIT:
            raise _too_large()
        return super().call_binop(context, operator, left, right)


def _size(operand: Any) -> Any:
    """Return the length of a sequence, or the operand itself if it is the number of repetitions."""
    return len(operand) if isinstance(operand, _SEQUENCE) else operand


def _too_large() -> SecurityError:
    return SecurityError(f"the output is larger than the limit of {OUTPUT_LIMIT >> 20} MiB")


@jinja2.pass_context  # or Jinja would apply it to constants ahead of time
def _print_value(_: Any, value: Any) -> str:
    """Return what `{{ value }}` prints. A string or a collection is printed as a token."""
    if isinstance(value, Markup):
        return value
    if value is None or isinstance(value, bool | int | float):
        return json.dumps(value)
    return f"\ue001{json.dumps(value, default=_refuse_unprintable).encode().hex()}\ue002"


def _refuse_unprintable(value: Any) -> NoReturn:
    """Raise the error for a value that has no JSON form."""
    if isinstance(value, jinja2.Undefined):
        str(value)  # raises, with the name
    raise TypeError(f"a {type(value).__name__} cannot be printed; for a sequence, add `| list`")


def _restored(value: Any, source: str) -> Any:
    """Return parsed output with each token replaced by its value."""
    if isinstance(value, list):
        return [_restored(item, source) for item in value]
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item != _LEFT_OUT}
        mapping = {_expand_tokens(key): _restored(item, source) for key, item in value.items()}
        if len(mapping) < len(value):
            raise InputError(f"{source}: a mapping has the same key twice: {', '.join(mapping)}", "Remove one.")
        return mapping
    if not isinstance(value, str):
        return value
    if _LEFT_OUT in value:
        raise InputError(
            f"{source}: `optional` is not the whole value of a key", "Write `key: {{ value | optional }}`."
        )
    token = _TOKEN.fullmatch(value)
    if token:
        return _token_value(token)
    return _expand_tokens(value)


def _token_value(token: re.Match[str]) -> Any:
    return json.loads(bytes.fromhex(token[1]))


def _token_text(token: re.Match[str]) -> str:
    value = _token_value(token)
    return value if isinstance(value, str) else json.dumps(value)


def _expand_tokens(text: str) -> str:
    """Replace the tokens inside a text. A string goes in as it is, and a collection as JSON."""
    return _TOKEN.sub(_token_text, text)


def _as_text(value: Any) -> str:
    """Return the value as a plain string. In a macro's output, the tokens are replaced first."""
    return _expand_tokens(str.__str__(value)) if isinstance(value, Markup) else str(value)


def _fail(message: str) -> NoReturn:
    raise ValueError(message)


def _indent(value: Any, *args: Any, **options: Any) -> Any:
    """Indent a macro's output. Any other value is printed as a token, so it needs no indenting."""
    return do_indent(value, *args, **options) if isinstance(value, Markup) else value


_FILTERS: dict[str, Callable[..., Any]] = {
    "indent": _indent,
    "optional": lambda value: Markup(_LEFT_OUT) if value is None else value,
    "text": _as_text,
    "yaml_text": lambda value: yaml.dump(json.loads(json.dumps(value, default=_refuse_unprintable))),
    "json_text": lambda value: json.dumps(value, default=_refuse_unprintable),
    "b64encode": lambda value: base64.b64encode(_as_text(value).encode()).decode(),
    "sha256": lambda value: hashlib.sha256(_as_text(value).encode()).hexdigest(),
}
