"""The templates that come with the tool."""

from pathlib import Path

from gen.model import layout
from gen.model.documents import TextFile
from gen.repo.files import read_text, walk

_PACKAGE = Path(__file__).parent.parent
# A wheel has them inside the package, and a checkout beside it.
_ROOT = _PACKAGE if (_PACKAGE / layout.TEMPLATES).is_dir() else _PACKAGE.parent


def template_names() -> list[str]:
    return sorted(path.name for path in (_ROOT / layout.TEMPLATES).iterdir() if path.is_dir())


def template_files(name: str, root: Path = _ROOT) -> dict[str, TextFile]:
    """Return the files of a template under `root`, by their paths inside the template."""
    directory = layout.template_directory(name)
    paths = walk(root, directory)
    return {path.removeprefix(f"{directory}/"): TextFile(path, read_text(root / path, path)) for path in paths}
