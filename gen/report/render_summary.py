"""What `render` has done, in lines of text."""

from collections.abc import Iterator

from gen.model.layout import Layout
from gen.model.render_results import Rendered
from gen.words import count

_MOST_FILES = 20


def of_render(result: Rendered, *, check: bool = False) -> Iterator[str]:
    directory = Layout(result.env).output
    content = f"{directory}: {count(result.objects, 'object')} in {count(len(result.apps), 'app')}"
    if not result.changed:
        yield f"{content}, up to date."
    elif check:
        yield f"{directory} is stale in {count(len(result.changed), 'file')}:"
        yield from (f"  {path}" for path in result.changed[:_MOST_FILES])
        yield f"Run `gitops-gen render {result.env}`."
    else:
        yield f"{content}, {count(len(result.changed), 'file')} changed."
        gone = sorted(set(result.removed).difference(result.moved))
        yield from (f"  removed {path}" for path in gone[:_MOST_FILES])
    for step in result.pending:
        yield from step.split("\n")
