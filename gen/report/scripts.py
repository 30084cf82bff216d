"""Writes the shell scripts that a person runs, since gitops-gen never writes to a cluster."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent

from gen.appliers.applier import Applier
from gen.charts.secret_mending import Writes
from gen.clean.helm_marks import RELEASE_NAME, RELEASE_NAMESPACE
from gen.kube.objects import Ref
from gen.model.names import TOOL_NAME
from gen.review.retiring import Retirement
from gen.words import printable

_COMMON = """\
set -euf

kube() {{ kubectl{flags} "$@"; }}
fail() {{ echo "error: $*" >&2; exit 1; }}
"""

_SAME_CLUSTER = """\
uid=$(kube get namespace kube-system -o jsonpath='{{.metadata.uid}}')
[ "$uid" = {uid} ] || fail "kubectl reaches another cluster than the one that this script was made for"
"""

_RETIRING = f"""\
newline='
'

# Prints each field manager of OBJECT in NAMESPACE, as NAME/OPERATION/SUBRESOURCE.
managers() {{
  kube get "$1" --namespace="$2" --ignore-not-found --show-managed-fields \\
    -o jsonpath='{{range .metadata.managedFields[*]}}{{.manager}}/{{.operation}}/{{.subresource}}{{"\\n"}}{{end}}'
}}

# Stops unless the applier has applied OBJECT in NAMESPACE.
require_synced() {{
  list=$(managers "$1" "$2")
  case $newline$list$newline in
    *"$newline$applier/Apply/$newline"* | "$newline$newline") ;;
    *) fail "$applier has not applied $1. Wait for the sync, and run this again." ;;
  esac
}}

# Stops if RELEASE in NAMESPACE has a later revision than REVISION.
require_no_later_revision() {{
  later=$(kube get secrets,configmaps --namespace="$2" --selector="owner=helm,name=$1,version>$3" -o name)
  [ -z "$later" ] || fail "Helm has changed $1 since this script was made. Bring git up to date, and make it anew."
}}

# Saves each record of RELEASE in NAMESPACE to a file of its own. `kubectl create -f` brings one back.
save_records() {{
  records=$(kube get secrets,configmaps --namespace="$2" --selector="owner=helm,name=$1" -o name)
  for record in $records; do
    mkdir -p "$backup/$2"
    file=$backup/$2/${{record#*/}}.yaml
    if git -C "$backup" rev-parse 2>/dev/null && ! git -C "$backup/$2" check-ignore --quiet "${{file##*/}}"; then
      fail "$backup is in a git repository, and the records hold passwords. Set HELM_BACKUP to another directory."
    fi
    kube get "$record" --namespace="$2" -o yaml >"$file.part"
    mv "$file.part" "$file"
    echo "saved $file"
  done
}}

# Removes the field MANAGER from OBJECT in NAMESPACE, which changes no value. The applier has the fields that are in
# git already. With two more arguments, it also gets those that git has dropped, so that its next sync removes them.
hand_over() {{
  for attempt in 1 2 3; do
    list=$(managers "$1" "$2")
    index=0 own='' removals=''
    IFS=$newline
    for entry in $list; do
      at=/metadata/managedFields/$index
      case $entry in
        "$applier/Apply/") own=$at ;;
        "$3/Apply/" | "$3/Update/")
          removals=',{{"op":"test","path":"'$at'/manager","value":"'$3'"}},{{"op":"remove","path":"'$at'"}}'$removals ;;
      esac
      index=$((index + 1))
    done
    unset IFS
    [ -n "$removals" ] || return 0
    patch='{{"op":"test","path":"'$own'/manager","value":"'$applier'"}}'
    if [ $# -eq 5 ]; then
      patch=$patch',{{"op":"test","path":"'$own'/fieldsV1","value":'$4'}}'
      patch=$patch',{{"op":"replace","path":"'$own'/fieldsV1","value":'$5'}}'
    fi
    # A test fails if another manager has written in the meantime, which reorders the list.
    printf '%s' "[$patch$removals]" | kube patch "$1" --namespace="$2" --type=json --patch-file=/dev/stdin && return 0
  done
  fail "$1 could not be handed over in $attempt attempts. If it has been synced again, make this script anew."
}}

# Makes Helm forget RELEASE in NAMESPACE. The deployed revision goes last, so a run that is cut off leaves it working.
delete_records() {{
  for selector in "owner=helm,name=$1,status!=deployed" "owner=helm,name=$1"; do
    records=$(kube get secrets,configmaps --namespace="$2" --selector="$selector" -o name)
    [ -z "$records" ] || kube delete --namespace="$2" $records
  done
}}

# Removes the annotations by which Helm would take OBJECT in NAMESPACE for its own again.
remove_marks() {{
  kube annotate "$1" --namespace="$2" {RELEASE_NAME}- {RELEASE_NAMESPACE}- >/dev/null
}}
"""


@dataclass(frozen=True)
class Target:
    """The cluster that a script is for."""

    env: str
    kubectl_flags: Sequence[str]
    uid: str | None  # of kube-system


def retirement_script(retirements: Sequence[Retirement], applier: Applier, target: Target) -> str:
    if not retirements:
        return _script(
            ["Helm holds nothing here, so there is nothing to do."], "", ["echo 'Helm holds nothing here.'"], None
        )
    heading = [
        f"Ends Helm's hold on these releases of {target.env}. It restarts nothing, and deletes only Helm's records.",
        *(f"  {each.release}" for each in retirements if each.release),
        "You can interrupt it, and run it again.",
    ]
    settings = [
        f"applier={shlex.quote(applier.field_manager)}",
        f"backup=${{HELM_BACKUP:-$HOME/helm-releases}}/{target.env}",
        "umask 077",
    ]
    steps = [line for each in retirements for line in _checks(each)]
    steps += [line for each in retirements for line in _retiring_steps(each)]
    steps += ["", _line("echo", f"Done. Run `{TOOL_NAME} observe {target.env}`, so that `diff` knows it too.")]
    if not applier.syncs_without_a_commit and any(held.fields for each in retirements for held in each.objects):
        steps.append(_line("echo", "Sync the apps by hand, to remove the fields that git has dropped already."))
    return _script(heading, "\n".join(settings) + f"\n{_RETIRING}", steps, target)


def _checks(retirement: Retirement) -> Iterator[str]:
    if retirement.release and retirement.revision is not None:
        namespace, name = retirement.release
        yield _line("require_no_later_revision", name, namespace, str(retirement.revision))
    for held in retirement.objects:
        yield _line("require_synced", *_named(held.ref))


def _retiring_steps(retirement: Retirement) -> Iterator[str]:
    release = retirement.release
    yield ""
    yield _comment(f"Release {release}" if release else "Objects that Helm made without naming their release")
    yield from (_comment(f"{ref} is not in git, and stays as it is.") for ref in retirement.not_in_git)
    if release:
        yield _line("save_records", release.name, release.namespace)
    for held in retirement.objects:
        for number, manager in enumerate(held.managers):
            fields = held.fields if held.fields and number == 0 else ()
            yield _line("hand_over", *_named(held.ref), manager, *map(_json, fields))
    if release:
        yield _line("delete_records", release.name, release.namespace)
    # These go last, since they tell a later run which release a plain file belongs to.
    yield from (_line("remove_marks", *_named(held.ref)) for held in retirement.objects if held.is_annotated)


def secrets_script(app: str, writes: Writes, missing_namespaces: Sequence[str], target: Target) -> str:
    steps = [_line("kube", "create", "namespace", name) for name in missing_namespaces]
    for secret in writes.creations:
        steps.append(f"{_piped(secret)} kube create --filename=-")
    for kind, patches in (("merge", writes.merge_patches), ("json", writes.json_patches)):
        for ref, patch in patches.items():
            name, namespace = _named(ref)
            # Flux removes what kubectl's own managers add to an object that is in git.
            manager = [] if ref.kind.name == "Secret" else [f"--field-manager={TOOL_NAME}"]
            flags = [f"--namespace={namespace}", f"--type={kind}", *manager, "--patch-file=/dev/stdin"]
            steps.append(f"{_piped(patch)} {_line('kube', 'patch', name, *flags)}")
    steps += [_line("echo", f"{ref} needs a certificate. Run this again after the sync.") for ref in writes.waiting]
    heading = [f"Creates and mends the Secrets of app {app}. It holds their values, so do not save it."]
    return _script(
        heading, "", steps or [_line("echo", f"The Secrets of app {app} are in line with its chart.")], target
    )


def _script(heading: Sequence[str], functions: str, steps: Sequence[str], target: Target | None) -> str:
    """Put a script together. Its steps are in a function, so a shell runs none of them unless it has read them all."""
    parts = ["#!/bin/sh\n" + "".join(f"{_comment(line)}\n" for line in heading)]
    body = "\n".join(steps) + "\n"
    if target:
        parts[0] += _COMMON.format(flags="".join(f" {shlex.quote(flag)}" for flag in target.kubectl_flags))
        if target.uid:
            body = _SAME_CLUSTER.format(uid=shlex.quote(target.uid)) + body
    parts += [functions, f"main() {{\n{indent(body, '  ')}}}\n", "main\n"]
    return "\n".join(filter(None, parts))


def _named(ref: Ref) -> tuple[str, str]:
    return f"{str(ref.kind).lower()}/{ref.name}", ref.namespace


def _line(*words: str) -> str:
    return shlex.join(words)


def _comment(text: str) -> str:
    return f"# {printable(text)}"


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _piped(value: object) -> str:
    """Return the start of a pipe. `printf` is built into the shell, so no list of processes shows the text."""
    return f"printf '%s' {shlex.quote(_json(value))} |"
