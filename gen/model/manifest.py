"""One object on its way to the output, with each state that it went through."""

from enum import Enum, auto
from typing import NamedTuple

from gen.kube.objects import Obj, Ref
from gen.kube.paths import Path
from gen.model.names import TOOL_NAME
from gen.model.rendered_charts import ChartObject, Stage


class OriginKind(Enum):
    ADOPTED = auto()  # a file under adopted/
    TEMPLATE = auto()
    RELEASE = auto()  # a vendor's file under releases/
    BUILT = auto()  # by helm or kustomize
    COMPONENT_INDEX = auto()  # the ConfigMap that maps a template's components to their names
    GENERATOR = auto()
    PREVIOUS_OWNER = auto()  # as the decisions remember it
    SYNC = auto()  # one of the applier's own objects


_TEMPLATED = (OriginKind.TEMPLATE, OriginKind.RELEASE, OriginKind.BUILT, OriginKind.COMPONENT_INDEX)


class Origin(NamedTuple):
    kind: OriginKind
    name: str  # a path, or a few words

    def __str__(self) -> str:
        return self.name


class State(NamedTuple):
    cause: str  # the file, or the tool, that brought it about
    obj: Obj


class Finished(NamedTuple):
    """An object whose manifest has been checked and turned into text already, so the pipeline only counts it in."""

    app: str
    api_version: str
    path: str  # of its manifest
    new_text: str | None  # None if the file has the right text


class Manifest(NamedTuple):
    """An object with its history.

    People's edits come first: the template or file, then patches and images. Our marks come after them: labels,
    annotations and owner references.
    """

    app: str
    origin: Origin
    history: tuple[State, ...]
    edits: int = 1  # how many of those states are people's work
    component: str = ""
    instances: tuple[str, ...] = ()  # those that rendered it
    default_namespace: str = ""  # which it gets if it needs one
    version: str = ""  # of the template's product
    as_adopted: bool = False  # whether its template asks for the marks of an adopted file
    from_chart: ChartObject | None = None
    stage: Stage | None = None  # of a chart's hook, and of what must be there before one
    moving_to: str = ""  # the app whose sources have it, while it waits in the one that it leaves

    @classmethod
    def of(cls, app: str, origin: Origin, obj: Obj) -> "Manifest":
        return cls(app, origin, (State(origin.name, obj),))

    @property
    def obj(self) -> Obj:
        return self.history[-1].obj

    @property
    def ref(self) -> Ref:
        return Ref.of(self.history[-1].obj)

    @property
    def unmarked(self) -> Obj:
        return self.history[self.edits - 1].obj

    @property
    def is_adopted(self) -> bool:
        return self.origin.kind is OriginKind.ADOPTED

    @property
    def is_marked_as_adopted(self) -> bool:
        return self.is_adopted or self.as_adopted

    @property
    def is_templated(self) -> bool:
        """Whether it comes from the app's template, release files, chart or kustomization."""
        return self.origin.kind in _TEMPLATED

    @property
    def is_from_release(self) -> bool:
        return self.origin.kind is OriginKind.RELEASE

    @property
    def source_in_words(self) -> str:
        """What messages call the source of an object that is templated."""
        if self.is_from_release:
            return "release file"
        return "chart" if self.from_chart else "template"

    @property
    def is_left_out(self) -> bool:
        """Whether it is a part of a chart that must not reach git."""
        return self.from_chart is not None and self.from_chart.is_left_out

    @property
    def made_up_fields(self) -> list[Path]:
        """The fields that its chart makes up, which stay live and out of git."""
        return self.from_chart.made_up_fields if self.from_chart else []

    def after_edit(self, obj: Obj, cause: str) -> "Manifest":
        """Return the manifest after a change that people asked for."""
        if obj is self.obj:
            return self
        return self._replace(history=(*self.history, State(cause, obj)), edits=len(self.history) + 1)

    def after_mark(self, obj: Obj, cause: str = TOOL_NAME) -> "Manifest":
        """Return the manifest after we have added marks."""
        if obj is self.obj:
            return self
        return self._replace(history=(*self.history, State(cause, obj)))

    def added_marks(self) -> set[Path]:
        """Return the paths of the labels and annotations that we added."""
        before = self.unmarked["metadata"]
        after = self.obj["metadata"]
        return {
            ("metadata", field, key)
            for field in ("labels", "annotations")
            for key in (after.get(field) or {}).keys() - (before.get(field) or {}).keys()
        }
