"""The message of a commit, from the files that it changes."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from gen.words import count, short_list

_VERBS = {"added": "Add", "changed": "Change", "removed": "Remove"}
_LISTED = 50


def commit_message(states: Mapping[str, str]) -> str:
    """`states` says of each path whether it is added, changed or removed."""
    apps: dict[str, dict[str, str]] = defaultdict(dict)
    others = {}
    for path, state in sorted(states.items()):
        match path.split("/"):
            case ["manifests", env, "apps", app, name] if name != "kustomization.yaml":
                apps[f"{env}/{app}"][name] = state
            case ["manifests", _, "apps" | "sync", *_] | ["overlays", _, "adopted" | "state", *_]:
                pass  # these follow from the objects
            case _:
                others[path] = state
    totals = Counter(state for objects in apps.values() for state in objects.values())
    envs = sorted({path.split("/")[1] for path in states if path.startswith(("manifests/", "overlays/"))})
    lines = [_subject(totals, sorted(apps), envs)]
    listed = totals.total() <= _LISTED
    for app, objects in apps.items():
        tally = Counter(objects.values())
        lines += ["", f"{app}: {', '.join(f'{tally[state]} {state}' for state in _VERBS if tally[state])}"]
        lines += [f"  {state} {name.removesuffix('.yaml')}" for name, state in objects.items() if listed]
    if others:
        lines += ["", *(f"{state} {path}" for path, state in list(others.items())[:_LISTED])]
    return "\n".join(line if line.isprintable() else ascii(line) for line in lines) + "\n"


def _subject(totals: Counter[str], apps: list[str], envs: list[str]) -> str:
    if not totals:
        return f"Update the sources of {short_list(envs, 3) or 'the project'}; no object changes"
    actions = [(_VERBS[state].lower(), totals[state]) for state in _VERBS if totals[state]]
    *first, (verb, number) = actions
    what = ", ".join([*(f"{verb} {number:,}" for verb, number in first), f"{verb} {count(number, 'object')}"])
    where = apps[0] if len(apps) == 1 else f"{count(len(apps), 'app')} of {short_list(envs, 2)}"
    return f"{what.capitalize()} in {where}"
