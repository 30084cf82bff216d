"""What the user should know about the Secrets of an adoption."""

from collections.abc import Iterator

from gen.adopt.adoption import Choice
from gen.kube import kinds
from gen.kube.objects import Ref
from gen.kube.paths import format_path
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.secrets import STAND_INS
from gen.words import short_list


def warnings_about_secrets(choice: Choice) -> Iterator[str]:
    """Yield the warnings about the Secrets that go to git, or are there."""
    yield from _unrecorded_stand_ins(choice.sources, choice.snapshot)
    maker = choice.sources.overlay.stand_in_maker
    for ref in (*choice.selection.taken, *sorted(choice.selection.in_git)):
        if ref.kind != kinds.SECRET:
            continue
        if paths := choice.gate.secret_marks.newly_found(choice.snapshot.objects[ref]):
            yield (
                f"{short_list(map(format_path, paths))} of {ref} is not taken into git, as it may show a secret value. "
                "If that is harmless, name the field under adopt.allowCredentials, and add it to the file."
            )
        if maker and (stand_in := choice.stand_ins.get(ref)):
            yield from maker.warnings(stand_in.secret, stand_in.document.obj)


def already_in_git(choice: Choice) -> frozenset[Ref]:
    """Return the live objects that git had before. A Secret and its stand-in count as one."""
    in_git = choice.selection.in_git.difference(choice.onto_templates.adopted)
    return in_git - {ref._replace(kind=kinds.SECRET) for ref in in_git if _is_stand_in(ref, choice.sources)}


def _is_stand_in(ref: Ref, sources: Sources) -> bool:
    return ref in sources.records and sources.records[ref].secret is not None


def _unrecorded_stand_ins(sources: Sources, snapshot: Snapshot) -> Iterator[str]:
    """Warn of a new stand-in for a live Secret that has no record, as a run that was cut off can leave one."""
    if sources.overlay.secret_policy.stand_in is None:
        return
    for document in sources.adopted:
        ref = Ref.of(document.obj)
        is_new = ref.kind in STAND_INS and ref not in sources.records and ref not in snapshot.objects
        if is_new and ref._replace(kind=kinds.SECRET) in snapshot.objects:
            yield (
                f"{document.path} has no record, so `--refresh` will not follow its live Secret. "
                "If `adopt` wrote it in a run that was cut off, delete it and adopt again."
            )


def secret_advice(choice: Choice) -> tuple[str, ...]:
    """Return what the user must do about the new SealedSecrets or ExternalSecrets, if there are any."""
    kind = choice.sources.overlay.secret_policy.stand_in
    return tuple(kind.advice(choice.sources.env)) if kind and choice.stand_ins else ()
