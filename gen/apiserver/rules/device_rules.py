"""Rules for the kinds of dynamic resource allocation."""

from collections.abc import Iterator

from gen.apiserver import naming_rules
from gen.apiserver.rules import formats
from gen.apiserver.rules.language import (
    Enum,
    Fault,
    Fields,
    Required,
    exactly_one,
    forbidden,
    matches,
    unique,
    value_is,
    when,
    with_spec,
)
from gen.kube.objects import Obj
from gen.kube.paths import find

_SELECTOR = Fields(Required("cel.expression"), cel=Fields(expression=formats.EXPRESSION))
_CONFIGURATION = Fields(
    Required("opaque"),
    opaque=Fields(
        Required("driver parameters"),
        driver=formats.DRIVER,
        parameters=value_is(lambda parameters: isinstance(parameters, dict), "a mapping"),
    ),
)
_DEVICES = Fields(
    Required("deviceClassName"),
    when("allocationMode", "All", forbidden("count")),
    deviceClassName=formats.SUBDOMAIN,
    allocationMode=Enum("ExactCount All"),
    count=formats.POSITIVE,
    selectors=_SELECTOR,
)
_NAMED = Fields(Required("name"), name=formats.DNS_LABEL)
_ATTRIBUTE = matches(rf"(?i:{naming_rules.SUBDOMAIN})/[A-Za-z_]\w{{0,31}}", "a name such as example.com/model")


def _requests_exist(devices: Obj) -> Iterator[Fault]:
    names = set()
    for request in devices.get("requests", ()):
        names.add(request["name"])
        names.update(f"{request['name']}/{each['name']}" for each in request.get("firstAvailable", ()))
    for path, name in (*find(devices, "constraints[].requests[]"), *find(devices, "config[].requests[]")):
        if name not in names:
            yield Fault(path, "would name no request of the claim")


_CLAIM = Fields(
    devices=Fields(
        unique("requests", "name"),
        _requests_exist,
        requests=Fields(
            _NAMED,
            exactly_one("exactly firstAvailable"),
            unique("firstAvailable", "name"),
            exactly=_DEVICES,
            firstAvailable=Fields(_NAMED, _DEVICES),
        ),
        constraints=Fields(
            exactly_one("matchAttribute distinctAttribute"), unique("requests"), matchAttribute=_ATTRIBUTE
        ),
        config=Fields(_CONFIGURATION, unique("requests")),
    )
)

RULES = {
    "DeviceClass": Fields(
        spec=Fields(selectors=_SELECTOR, config=_CONFIGURATION, extendedResourceName=formats.DOMAIN_AND_PATH)
    ),
    "DeviceTaintRule": with_spec(
        Fields(
            Required("taint.key taint.effect"),
            taint=Fields(
                key=formats.QUALIFIED_NAME,
                value=formats.LABEL_VALUE,
                effect=Enum("NoSchedule NoExecute", newer="None"),
            ),
        )
    ),
    "ResourceClaim": Fields(spec=_CLAIM),
    "ResourceClaimTemplate": Fields(spec=Fields(metadata=formats.METADATA, spec=_CLAIM)),
}
