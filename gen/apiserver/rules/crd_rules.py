"""Rules for a CustomResourceDefinition, whose schemas must be structural."""

from collections.abc import Iterator
from typing import Any

from gen.apiserver import naming_rules
from gen.apiserver.rules import formats
from gen.apiserver.rules.admission_rules import CLIENT_CONFIG, VERSION_NAME, review_versions
from gen.apiserver.rules.language import (
    Enum,
    Fault,
    Fields,
    Required,
    Rule,
    all_of,
    entries,
    forbidden,
    matches,
    provided,
    refuse,
    unique,
    unless,
    value_is,
    when,
    when_set,
    with_spec,
)
from gen.kube.objects import Obj, dig

_INT_OR_STRING = "x-kubernetes-int-or-string"
_KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
_LIST_TYPE = "x-kubernetes-list-type"
_LIST_KEYS = "x-kubernetes-list-map-keys"
_MAP_TYPE = "x-kubernetes-map-type"
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int, float),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def _default_fits(schema: Obj) -> Iterator[Fault]:
    default = schema["default"]
    if type(default) not in _PYTHON_TYPES.get(schema.get("type", ""), (type(default),)):
        yield Fault(("default",), "should have the field's type")
    elif default not in schema.get("enum", [default]):
        yield Fault(("default",), "should be one of enum")
    elif type(default) in (int, float) and not schema.get("minimum", default) <= default <= schema.get(
        "maximum", default
    ):
        yield Fault(("default",), "should be between minimum and maximum")


def _list_keys_fit(schema: Obj) -> Iterator[Fault]:
    element = schema["items"]
    for index, key in enumerate(schema.get(_LIST_KEYS, ())):
        declared = dig(element, "properties", key)
        if declared is None or declared.get("type") in ("array", "object"):
            yield Fault((_LIST_KEYS, index), "should name a scalar field of the items")
        elif key not in element.get("required", ()) and "default" not in declared:
            yield Fault((_LIST_KEYS, index), "should name a field that is required or has a default")


def _nested(schema: Any) -> Iterator[Fault]:
    return _SCHEMA(schema)


_EXTENSIONS: dict[str, Rule] = {
    _KEEPS_UNKNOWN: value_is(bool, "true, or left out"),
    _LIST_TYPE: Enum("atomic set map"),
    _MAP_TYPE: Enum("atomic granular"),
    "x-kubernetes-validations": Fields(
        Required("rule"),
        provided(lambda it: "oldSelf" not in it["rule"], "in a rule without oldSelf", forbidden("optionalOldSelf")),
        rule=formats.EXPRESSION,
        messageExpression=formats.EXPRESSION,
        reason=Enum("FieldValueInvalid FieldValueForbidden FieldValueRequired FieldValueDuplicate"),
        fieldPath=matches(r"[.\[].+", "a path such as .size"),
    ),
}
_SCHEMA = Fields(
    provided(
        lambda it: not it.get(_INT_OR_STRING) and not it.get(_KEEPS_UNKNOWN), "in a structural schema", Required("type")
    ),
    refuse("$ref", "is not allowed", lambda it: "$ref" in it),
    forbidden("id $schema additionalItems definitions dependencies patternProperties uniqueItems"),
    when("type", "array", Required("items")),
    unless("type", "array", forbidden(_LIST_TYPE)),
    unless("type", "object", forbidden(f"{_MAP_TYPE} x-kubernetes-embedded-resource")),
    when(_INT_OR_STRING, "true", forbidden(_KEEPS_UNKNOWN)),
    when(_LIST_TYPE, "map", Required(_LIST_KEYS), Fields(items=Fields(type=Enum("object"))), _list_keys_fit),
    unless(_LIST_TYPE, "map", forbidden(_LIST_KEYS)),
    unique(_LIST_KEYS),
    unique("x-kubernetes-validations", "rule"),
    when_set("properties", Fields(additionalProperties=value_is(lambda allowed: allowed is True, "left out"))),
    _default_fits,
    type=Enum("array boolean integer number object string"),
    properties=entries(values=_nested),
    items=_nested,
    additionalProperties=_nested,
    **_EXTENSIONS,
)
_JSON_PATH = matches(r"(?s)\..*", "a path that starts with a dot")
_VERSION = Fields(
    Required("name schema.openAPIV3Schema"),
    unless("deprecated", "true", forbidden("deprecationWarning")),
    unique("selectableFields"),
    name=VERSION_NAME,
    deprecationWarning=matches(".{1,256}", "one line of at most 256 characters"),
    schema=Fields(openAPIV3Schema=Fields(_SCHEMA, forbidden("nullable"), type=Enum("object"))),
    additionalPrinterColumns=Fields(
        Required("name type jsonPath"),
        type=Enum("integer number string boolean date"),
        format=Enum("int32 int64 float double byte date date-time password"),
        jsonPath=_JSON_PATH,
    ),
    selectableFields=Fields(Required("jsonPath"), jsonPath=matches(r"\.(?!metadata\b).+", "a path such as .spec.size")),
    subresources=Fields(
        scale=Fields(
            Required("specReplicasPath statusReplicasPath"),
            specReplicasPath=matches(r"\.spec\..*", "a path in .spec"),
            statusReplicasPath=matches(r"\.status\..*", "a path in .status"),
            labelSelectorPath=matches(r"(\.(spec|status)\..*)?", "a path in .spec or .status"),
        )
    ),
)
_NAME = matches(rf"(?=[a-z]){naming_rules.DNS_LABEL}", "lower-case letters, digits and hyphens, starting with a letter")
_SPEC = Fields(
    Required("group scope names versions"),
    forbidden("preserveUnknownFields"),
    unique("versions", "name"),
    refuse(
        "versions",
        "needs exactly one version with storage: true",
        lambda it: sum(bool(version.get("storage")) for version in it["versions"]) != 1,
    ),
    group=all_of(formats.SUBDOMAIN, matches(r".*\..*", "a domain with a dot")),
    scope=Enum("Namespaced Cluster"),
    names=Fields(
        Required("kind plural"),
        refuse("listKind", "should differ from kind", lambda it: it["listKind"] == it["kind"]),
        kind=formats.KIND,
        listKind=formats.KIND,
        plural=_NAME,
        singular=_NAME,
        shortNames=_NAME,
        categories=_NAME,
    ),
    versions=_VERSION,
    conversion=Fields(
        Required("strategy"),
        when(
            "strategy",
            "Webhook",
            Required("webhook.clientConfig"),
            Fields(webhook=review_versions("conversionReviewVersions")),
        ),
        unless("strategy", "Webhook", forbidden("webhook.clientConfig webhook.conversionReviewVersions")),
        strategy=Enum("None Webhook"),
        webhook=Fields(clientConfig=CLIENT_CONFIG),
    ),
)

RULES = {
    "CustomResourceDefinition": Fields(
        with_spec(_SPEC),
        refuse(
            "metadata.name",
            "should be spec.names.plural, a dot and spec.group",
            lambda it: it["metadata"]["name"] != f"{it['spec']['names']['plural']}.{it['spec']['group']}",
        ),
    )
}
