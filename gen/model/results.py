"""What the functions of `gen.workflows` return. Their attributes are part of the Python API."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gen.kube.objects import Ref
from gen.model.catalog import Bundle
from gen.model.changes import Note, Review
from gen.model.documents import Document
from gen.model.reasons import Reason
from gen.model.render_results import Rendered
from gen.model.snapshot import Gap


@dataclass(frozen=True)
class Initialised:
    written: tuple[str, ...]
    started_repository: bool
    like: str = ""  # the environment whose apps it has
    to_decide: tuple[str, ...] = ()  # a line for each thing that was copied from that, and may not fit
    not_copied: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()  # files for CI or Renovate that were there already, with another text
    outside_project: tuple[str, ...] = ()  # those of `written` that `commit` does not take
    to_do: tuple[str, ...] = ()  # lines that say how to put the files for CI or Renovate to work


@dataclass(frozen=True)
class Observed:
    env: str
    cluster: str
    lock_changed: bool
    unread: tuple[Gap, ...]
    rendered: Rendered


@dataclass(frozen=True, order=True)
class ToolHold:
    """A tool such as Terraform, which still deploys objects that are now in git."""

    name: str
    letting_go: str  # how to make it forget an object without deleting that


@dataclass(frozen=True)
class ControlledField:
    """A field that a controller wrote last."""

    path: str
    managers: tuple[str, ...]
    is_in_git: bool
    was_peoples: bool  # whether people wrote it first, or may have


@dataclass(frozen=True)
class ReleaseOutcome:
    """What `adopt --charts` made of one Helm release."""

    namespace: str
    name: str
    app: str = ""  # empty if it was adopted as plain files
    chart: str = ""
    version: str = ""
    origin: str = ""  # where the chart came from
    objects: tuple[Ref, ...] = ()
    patches: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()  # the values that are not in git
    has_pins: bool = False  # whether a live checksum or timestamp is in git
    held_back: Mapping[Ref, str] = field(default_factory=dict)  # the chart's objects that are not rendered, and why
    why_not: str = ""
    next_step: str = ""


@dataclass(frozen=True)
class Adopted:
    env: str
    cluster: str
    taken: Mapping[Ref, Document]
    onto_templates: Mapping[Ref, str]  # with the patch that holds what differed, if anything did
    lifted: Mapping[str, Mapping[str, object]]  # the values that went into the overlay, by app
    already_in_git: frozenset[Ref]
    left_out: Mapping[Ref, Reason]
    refreshed: Mapping[Ref, tuple[str, ...]]  # the fields that came back from the cluster
    conflicts: Mapping[Ref, tuple[str, ...]]
    secrets: Mapping[Ref, tuple[Ref, ...]]  # not in git, with what needs them
    helm_releases: tuple[tuple[str, str], ...]  # by namespace and name: those that still hold adopted objects
    unread: tuple[Gap, ...]
    warnings: tuple[str, ...]
    rendered: Rendered
    verdict: Review  # the plan for what was read
    predicts_removals: bool
    has_encrypted: bool  # whose values the verdict does not compare
    needed: Mapping[Ref, Ref] = field(default_factory=dict)  # left out by the selector, with an object that needs each
    tools: Mapping[ToolHold, tuple[Ref, ...]] = field(default_factory=dict)  # with the new objects that each deploys
    controller_fields: Mapping[Ref, tuple[ControlledField, ...]] = field(default_factory=dict)  # of the new objects
    remedies: Mapping[Ref, tuple[str, ...]] = field(default_factory=dict)  # for the conflicts over a credential
    secret_advice: tuple[str, ...] = ()  # what the user must know about the new SealedSecrets or ExternalSecrets
    releases: tuple[ReleaseOutcome, ...] = ()  # with `charts`
    recoverable: tuple[tuple[str, str], ...] = ()  # without it, the releases that it would try, by namespace and name
    # The values, overrides and patches that took the fields of refreshed objects which have no adopted file.
    refreshed_into: Mapping[Ref, tuple[str, ...]] = field(default_factory=dict)
    onto_release_files: frozenset[Ref] = frozenset()  # the part of `onto_templates` that a vendor's files give


@dataclass(frozen=True)
class Committed:
    commit: str | None  # None if there was nothing to commit
    message: str
    pushed_to: str | None
    not_ours: tuple[str, ...]  # new files among the project's, which were left out


@dataclass(frozen=True)
class InGit:
    ref: Ref
    app: str
    source: str
    output: str
    fields: Mapping[str, str]  # what set each field
    # For a field that values set, each of them with the file that gave it, as in `value web.tag in PATH`.
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    removed: Mapping[str, str] = field(default_factory=dict)  # what removed each field that the manifest lacks


@dataclass(frozen=True)
class LeftOut:
    ref: Ref
    reason: Reason


@dataclass(frozen=True)
class NotYetAdopted:
    ref: Ref
    app: str


Explanation = InGit | LeftOut | NotYetAdopted


@dataclass(frozen=True)
class PinCheck:
    """What OLM itself does with a ClusterExtension that is pinned to a bundle's version."""

    channels: tuple[str, ...] = ()  # that the ClusterExtension names
    installs: Bundle | None = None  # which may be a rebuild of that version. None if OLM fails.
    refusal: str = ""  # why no ClusterExtension gets the bundle
    next_step: str = ""


@dataclass(frozen=True)
class Resolved:
    bundle: Bundle
    catalog: str
    installed: Bundle | None
    path: tuple[Bundle, ...]  # the hops to the newest version that can be reached
    rejected: tuple[tuple[Bundle, str, str], ...]  # with the catalog and the reason
    edges: tuple[tuple[str, str, str], ...]  # from, to and type
    deprecations: tuple[str, ...]
    pin: PinCheck = PinCheck()
    unknown_to_olm: tuple[str, ...] = ()  # the selections and schemas behind the answer that OLM itself lacks
    refused_hops: tuple[tuple[str, str], ...] = ()  # the bundles of the path that no pin gets, with the reasons


@dataclass(frozen=True)
class Upgraded:
    outcomes: Mapping[str, str]  # by package, in words
    rendered: Rendered


@dataclass(frozen=True)
class Pulled:
    fetched: tuple[str, ...]  # the paths of the archives
    present: tuple[str, ...]  # those that were there already


@dataclass(frozen=True)
class ChartUpgraded:
    app: str
    chart: str
    before: str  # the version
    after: str
    rendered: Rendered
    # Each of these has a line of text for each finding.
    lost_values: tuple[str, ...] = ()  # which the user sets, and the chart no longer has
    changed_defaults: tuple[str, ...] = ()
    stale_patches: tuple[str, ...] = ()  # which match nothing now, and were taken off the overlay's list
    pins: tuple[str, ...] = ()  # patches, values and overrides that hold an image, or hide another change
    hooks: tuple[str, ...] = ()  # which the next sync runs
    is_held_by_helm: bool = False  # as far as the last read of the cluster showed
    secret_notes: tuple[Note, ...] = ()  # on what the new chart changes in its Secrets, which no sync writes
