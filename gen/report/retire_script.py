"""Writes the script of `helm retire`."""

import shlex
from collections.abc import Iterator, Sequence

from gen.appliers.applier import Applier
from gen.model.names import TOOL_NAME
from gen.report.shell import Target, command, comment, compact_json, name_and_namespace, whole_script
from gen.review.retiring import Retirement

_FUNCTIONS = r"""
newline='
'

# Prints each field manager of OBJECT in NAMESPACE, as NAME/OPERATION/SUBRESOURCE.
managers() {
  kube get "$1" --namespace="$2" --ignore-not-found --show-managed-fields \
    -o jsonpath='{range .metadata.managedFields[*]}{.manager}/{.operation}/{.subresource}{"\n"}{end}'
}

# Stops unless the applier has applied OBJECT in NAMESPACE.
require_synced() {
  list=$(managers "$1" "$2")
  case $newline$list$newline in
    *"$newline$applier/Apply/$newline"* | "$newline$newline") ;;
    *) fail "$applier has not applied $1. Wait for the sync, and run this again." ;;
  esac
}

# Stops if RELEASE in NAMESPACE has a later revision than REVISION.
require_no_later_revision() {
  later=$(kube get secrets,configmaps --namespace="$2" --selector="owner=helm,name=$1,version>$3" -o name)
  [ -z "$later" ] || fail "Helm has changed $1 since this script was made. Bring git up to date, and make it anew."
}

# Saves each record of RELEASE in NAMESPACE to a file of its own. `kubectl create -f` brings one back.
save_records() {
  records=$(kube get secrets,configmaps --namespace="$2" --selector="owner=helm,name=$1" -o name)
  for record in $records; do
    mkdir -p "$backup/$2"
    file=$backup/$2/${record#*/}.yaml
    if git -C "$backup" rev-parse 2>/dev/null && ! git -C "$backup/$2" check-ignore --quiet "${file##*/}"; then
      fail "$backup is in a git repository, and the records hold passwords. Set HELM_BACKUP to another directory."
    fi
    kube get "$record" --namespace="$2" -o yaml >"$file.part"
    mv "$file.part" "$file"
    echo "saved $file"
  done
}

# Removes the field MANAGER from OBJECT in NAMESPACE, which changes no value. The applier has the fields that are in
# git already. With two more arguments, it also gets those that git has dropped, so that its next sync removes them.
hand_over() {
  for attempt in 1 2 3; do
    list=$(managers "$1" "$2")
    index=0 own='' removals=''
    IFS=$newline
    for entry in $list; do
      at=/metadata/managedFields/$index
      case $entry in
        "$applier/Apply/") own=$at ;;
        "$3/Apply/" | "$3/Update/")
          removals=',{"op":"test","path":"'$at'/manager","value":"'$3'"},{"op":"remove","path":"'$at'"}'$removals ;;
      esac
      index=$((index + 1))
    done
    unset IFS
    [ -n "$removals" ] || return 0
    patch='{"op":"test","path":"'$own'/manager","value":"'$applier'"}'
    if [ $# -eq 5 ]; then
      patch=$patch',{"op":"test","path":"'$own'/fieldsV1","value":'$4'}'
      patch=$patch',{"op":"replace","path":"'$own'/fieldsV1","value":'$5'}'
    fi
    # A test fails if another manager has written in the meantime, which reorders the list.
    printf '%s' "[$patch$removals]" | kube patch "$1" --namespace="$2" --type=json --patch-file=/dev/stdin && return 0
  done
  fail "$1 could not be handed over in $attempt attempts. If it has been synced again, make this script anew."
}

# Makes Helm forget RELEASE in NAMESPACE. The deployed revision goes last, so a run that is cut off leaves it working.
delete_records() {
  for selector in "owner=helm,name=$1,status!=deployed" "owner=helm,name=$1"; do
    records=$(kube get secrets,configmaps --namespace="$2" --selector="$selector" -o name)
    [ -z "$records" ] || kube delete --namespace="$2" $records
  done
}

# Removes the annotations by which Helm would take OBJECT in NAMESPACE for its own again.
remove_marks() {
  kube annotate "$1" --namespace="$2" meta.helm.sh/release-name- meta.helm.sh/release-namespace- >/dev/null
}
"""


def retirement_script(retirements: Sequence[Retirement], applier: Applier, target: Target) -> str:
    if not retirements:
        return whole_script(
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
    steps += ["", command("echo", f"Done. Run `{TOOL_NAME} observe {target.env}`, so that `diff` knows it too.")]
    if not applier.syncs_without_a_commit and any(held.fields for each in retirements for held in each.objects):
        steps.append(command("echo", "Sync the apps by hand, to remove the fields that git has dropped already."))
    return whole_script(heading, "\n".join(settings) + _FUNCTIONS, steps, target)


def _checks(retirement: Retirement) -> Iterator[str]:
    if retirement.release and retirement.revision is not None:
        namespace, name = retirement.release
        yield command("require_no_later_revision", name, namespace, str(retirement.revision))
    for held in retirement.objects:
        yield command("require_synced", *name_and_namespace(held.ref))


def _retiring_steps(retirement: Retirement) -> Iterator[str]:
    release = retirement.release
    yield ""
    yield comment(f"Release {release}" if release else "Objects that Helm made without naming their release")
    for ref in retirement.not_in_git:
        yield command("echo", f"{ref} is not in git. It stays as it is, and nothing will manage it.")
    if release:
        yield command("save_records", release.name, release.namespace)
    for held in retirement.objects:
        for number, manager in enumerate(held.managers):
            fields = held.fields if held.fields and number == 0 else ()
            yield command("hand_over", *name_and_namespace(held.ref), manager, *map(compact_json, fields))
    if release:
        yield command("delete_records", release.name, release.namespace)
    # These go last, since they tell a later run which release a plain file belongs to.
    yield from (
        command("remove_marks", *name_and_namespace(held.ref)) for held in retirement.objects if held.is_annotated
    )
