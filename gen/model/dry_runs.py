"""What `--ask-server` sends to the API server, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gen.kube.objects import Obj, Ref


@dataclass(frozen=True, kw_only=True)
class DryRun:
    """The writes that the next sync amounts to, for one object.

    An apply refuses a repeated key or an unknown field. Only an update can show what is left once the applier has
    taken over other managers' fields. So an object may need both.
    """

    ref: Ref
    field_manager: str
    live: Obj | None  # as the prediction saw it
    apply: Obj | None  # the manifest
    update: Obj | None  # the whole object after the sync
    # The manifest, if the applier may delete the object and create it again. The server checks a creation in full
    # before it says that the name is taken.
    create: Obj | None = None
    is_always_recreated: bool = False  # and not only if the change is refused


@dataclass(frozen=True, repr=False)
class Reply:
    """The server's reply to one write. It has no repr, because the body may hold a Secret's values."""

    status: int  # 0 if there was no usable reply
    body: Obj = field(default_factory=dict)  # the object, or a Status
    warnings: tuple[str, ...] = ()
    failure: str = ""  # why there was no usable reply

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


@dataclass(frozen=True)
class Replies:
    apply: Reply | None
    update: Reply | None
    create: Reply | None


@dataclass(frozen=True)
class DryRunResults:
    identity: str  # the user whom the server saw
    replies: Mapping[Ref, Replies]
