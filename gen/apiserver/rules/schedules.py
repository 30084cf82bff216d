"""Says whether a CronJob's schedule is one that the server can read."""

import re

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
# The five parts of a schedule, each with its lowest and highest value and the names of its values.
_PARTS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, _MONTHS), (0, 6, _DAYS))
_DESCRIPTOR = re.compile(r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (0|([\d.]+[a-zµ]{1,2})+))")
_RANGE = re.compile(r"(?:[*?](?:-\w*)?|(\w+)(?:-(\w+))?)(?:/0*[1-9]\d*)?", re.ASCII)


def is_schedule(text: str) -> bool:
    """Say whether this is a schedule. A time zone belongs in `timeZone`, and is refused here."""
    if text.startswith("@"):
        return bool(_DESCRIPTOR.fullmatch(text))
    parts = text.lower().split()
    if len(parts) != len(_PARTS):
        return False
    return all(
        _is_range(each, *bounds) for part, bounds in zip(parts, _PARTS, strict=True) for each in part.split(",") if each
    )


def _is_range(text: str, lowest: int, highest: int, names: tuple[str, ...]) -> bool:
    found = _RANGE.fullmatch(text)
    if found is None:
        return False
    ends = []
    for end in filter(None, found.groups()):
        if end in names:
            ends.append(lowest + names.index(end))
        elif end.isdecimal():
            ends.append(int(end))
        else:
            return False
    return sorted([lowest, *ends, highest]) == [lowest, *ends, highest]
