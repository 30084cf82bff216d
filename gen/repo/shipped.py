"""The templates that come with the tool."""

from pathlib import Path

from gen.model.sources import Text
from gen.repo.files import read_text, walk

SYNC = "_sync"
_PACKAGE = Path(__file__).parent.parent
# A wheel has them inside the package, and a checkout beside it.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def template_names() -> list[str]:
    return sorted(path.name for path in (_ROOT / "templates").iterdir() if path.is_dir())


def template_files(name: str, root: Path = _ROOT) -> dict[str, Text]:
    """The files of `templates/NAME` under `root`, by their paths inside it."""
    directory = f"templates/{name}"
    return {
        path.removeprefix(f"{directory}/"): Text(path, read_text(root / path, path)) for path in walk(root, directory)
    }
