"""Runs a template, so that a value always arrives as that value, whatever YAML would make of its text.

A printed string or collection goes through the YAML parser as an opaque token, and is put back afterwards.
"""

import re
import traceback
from collections.abc import Mapping, MutableMapping
from functools import lru_cache
from types import CodeType
from typing import Any

import jinja2

from gen import yaml
from gen.errors import InputError
from gen.kube.objects import Obj
from gen.model.documents import TextFile, objects_in
from gen.render.templating import tokens
from gen.render.templating.budget import Budget, OverBudget
from gen.render.templating.rewriting import rewritten
from gen.render.templating.sandbox import Sandbox

_COMPILER = Sandbox()


class Templates:
    """A set of files that may include and import each other by name."""

    def __init__(self, files: Mapping[str, TextFile]) -> None:
        self._files = files
        self._jinja = Sandbox(_Loader(files))

    def objects(self, name: str, variables: Mapping[str, Any]) -> list[Obj]:
        """Return the objects of one file. Only a name that ends in `.j2` is a template."""
        file = self._files[name]
        if name.endswith(".j2"):
            source = f"the output of {file.path}"
            documents = _parsed(self._text(name, variables), source)
        else:
            source = file.path
            documents = yaml.load_all(file.text, source)
        return [obj for line, document in documents for obj in objects_in(document, f"{source}:{line}")]

    def documents(self, name: str, variables: Mapping[str, Any]) -> list[Any]:
        """Return the documents of a template whose output is settings, and not objects."""
        source = f"the output of {self._files[name].path}"
        return [document for _, document in _parsed(self._text(name, variables), source)]

    def _text(self, name: str, variables: Mapping[str, Any]) -> str:
        """Run a template and return its output, which still holds tokens in place of the printed values."""
        self._jinja.budget = Budget()
        try:
            return self._jinja.output_of(self._jinja.get_template(name).generate(variables))
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{error.filename}:{error.lineno}: {error.message}", "Correct the template.") from None
        except Exception as error:  # a template can raise any exception
            raise self._template_error(name, error) from None

    def _template_error(self, name: str, error: Exception) -> InputError:
        """Return the error to show for an exception in a template, with the template's file and line."""
        paths = {file.path for file in self._files.values()}
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
        where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else self._files[name].path
        problem, next_step = _explained(error)
        return InputError(f"{where}: {problem}", next_step)


def _explained(error: Exception) -> tuple[str, str]:
    """Return the cause of an exception in a template, and what to do about it."""
    correct = "Correct the template or its values."
    match error:
        case InputError():
            return error.problem, error.next_step
        case jinja2.UndefinedError():
            problem = re.sub(r"'dict object' has no attribute ('.*')", r"\1 is undefined", str(error))
            return problem, "Correct the name, or give it a value in app.yaml or the overlay."
        case jinja2.TemplateNotFound():
            return f"there is no {error} to include", correct
        case OverBudget():
            return str(error), "Correct the loop or the value, or split the template into several files."
        case RecursionError():
            return "the recursion is too deep", "Give the macro, loop or file that calls itself a way to end."
        case MemoryError():
            return "the template needs more memory than there is", correct
    return str(error) or type(error).__name__, correct


def _parsed(output: str, source: str) -> list[tuple[int, Any]]:
    """Return each document of a template's output, with its line, and with values in place of the tokens."""
    try:
        documents = yaml.load_all(output, source)
    except InputError as error:  # it may quote a key
        raise InputError(tokens.expand_in_message(error.problem), error.next_step) from None
    return [(line, tokens.restored(document, source)) for line, document in documents]


class _Loader(jinja2.BaseLoader):
    def __init__(self, files: Mapping[str, TextFile]) -> None:
        self._files = files

    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        if name not in self._files:
            raise jinja2.TemplateNotFound(name)
        return jinja2.Template.from_code(environment, _compiled(str(name), self._files[name]), globals or {})


@lru_cache(maxsize=8192)
def _compiled(name: str, file: TextFile) -> CodeType:
    """Compile a template once for all environments. The code holds no state, and nothing of the files beside it."""
    parsed = rewritten(_COMPILER.parse(file.text, name, file.path), file.path)
    parsed.set_environment(_COMPILER)
    return _COMPILER.compile(parsed, name, file.path)
