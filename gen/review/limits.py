"""What a prediction says about itself: how far it has been checked, and what it cannot foresee."""

from collections.abc import Iterator

from gen.apiserver.versions_known import NEWEST_KUBERNETES
from gen.appliers.applier import Applier
from gen.model.changes import Review
from gen.model.snapshot import Snapshot
from gen.review.admission import is_admission_unread
from gen.words import count, short_list


def newer_than_model(server_version: tuple[int, int] | None) -> str:
    """Return the server's version if our tables end before it. Otherwise the result is empty."""
    if server_version and server_version > NEWEST_KUBERNETES:
        return _in_words(server_version)
    return ""


def limits_of(review: Review, snapshot: Snapshot, applier: Applier) -> Iterator[str]:
    """Yield what the server has checked, or else what it might do that we cannot foresee."""
    if check := review.server_check:
        yield (
            f"The server checked {count(check.checked, 'object')} in dry runs, as {check.identity}. "
            f"A policy that goes by the caller may treat {applier.title} otherwise."
        )
    elif review.admission:
        yield (
            f"Admission control may change or refuse what this sync sends: {short_list(review.admission, 10)}. "
            "Pass --ask-server to have the server check it."
        )
    elif review.changes and is_admission_unread(snapshot):
        yield "Admission webhooks and policies could not be read. Pass --ask-server to have the server check the sync."
    if review.newer_server:
        known = _in_words(NEWEST_KUBERNETES)
        yield (
            f"The cluster runs Kubernetes {review.newer_server}, which is newer than the {known} "
            "that gitops-gen knows. A new default may show as a difference, and a new rule may be missed."
        )


def _in_words(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"
