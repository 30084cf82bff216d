"""The templates that come with the tool."""

from pathlib import Path

from gen.model import layout
from gen.model.documents import TextFile
from gen.repo.project import Project

_PACKAGE = Path(__file__).parent.parent
# A wheel has them inside the package, and a checkout beside it.
_ROOT = _PACKAGE if (_PACKAGE / layout.TEMPLATES).is_dir() else _PACKAGE.parent


def template_names() -> list[str]:
    return sorted(path.name for path in (_ROOT / layout.TEMPLATES).iterdir() if path.is_dir())


def template_files(name: str) -> dict[str, TextFile]:
    return Project(_ROOT).template_files(name)
