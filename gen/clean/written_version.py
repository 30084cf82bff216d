"""Finds the API version in which people wrote an object. Another version of a custom kind can lack their fields."""

from gen.apiserver.managed_fields import Manager
from gen.clean.authors import authors, creators, last_applied
from gen.equality import is_same
from gen.kube.objects import Kind, Obj, dig, version_of
from gen.kube.paths import find


def written_versions(live: Obj) -> list[str]:
    """Return the versions in which the object's authors wrote it, the latest first."""
    entries = [entry for entry in live["metadata"].get("managedFields") or () if not entry.get("subresource")]
    entries.sort(key=lambda entry: str(entry.get("time")), reverse=True)
    managers = [
        Manager(entry.get("manager", ""), entry.get("operation", ""), "", entry.get("fieldsV1") or {})
        for entry in entries
    ]
    writers = authors(creators([manager for manager in managers if set(manager.fields) != {"f:status"}]))
    found = [entry.get("apiVersion") for entry, manager in zip(entries, managers, strict=True) if manager in writers]
    if not found:
        found = [dig(last_applied(live), "apiVersion")]
    prefix = f"{Kind.of(live).group}/"
    return list(dict.fromkeys(version_of(each) for each in found if isinstance(each, str) and each.startswith(prefix)))


def storage_version(crd: Obj | None) -> str | None:
    return next((each.get("name") for _, each in find(crd, "spec.versions[]") if each.get("storage")), None)


def are_versions_alike(crd: Obj | None, one: str, other: str) -> bool:
    """Say whether a CRD shows that an object reads the same in two of its versions."""
    schemas = {each.get("name"): each.get("schema") for _, each in find(crd, "spec.versions[]")}
    if one not in schemas or other not in schemas or dig(crd, "spec", "conversion", "strategy") == "Webhook":
        return False
    return is_same(schemas[one], schemas[other])
