"""Rules for the values and small types that many kinds share."""

import ipaddress
import re
from typing import Any

from gen.apiserver import naming_rules
from gen.apiserver.naming_rules import is_legal
from gen.apiserver.quantities import parse_quantity
from gen.apiserver.rules.expressions import may_be_expression
from gen.apiserver.rules.language import (
    Enum,
    Fields,
    Required,
    all_of,
    at_least,
    between,
    entries,
    forbidden,
    matches,
    refuse,
    unique,
    value_is,
    when,
)

_PORT_NAME = r"(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*"
_SUBDOMAIN_WORDS = "lower-case letters, digits, dots and inner hyphens"

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def parse_network(text: str) -> Network | None:
    """Return the range that an address or a CIDR stands for, or None. Like the server, it allows leading zeros."""
    plain = text if ":" in text else re.sub(r"\b0+(?=\d)", "", text)
    try:
        return ipaddress.ip_network(plain, strict=False)
    except ValueError:
        return None


def is_address(text: str) -> bool:
    return "/" not in text and parse_network(text) is not None


def _is_routable(text: str) -> bool:
    network = parse_network(text)
    return network is None or not (network.is_loopback or network.is_link_local or network.is_unspecified)


def amount(value: Any) -> int:
    """Return the number in a count or a percentage, or -1 if it is neither."""
    if isinstance(value, str):
        return int(value[:-1]) if re.fullmatch(r"\d+%", value, re.ASCII) else -1
    return int(value)


def _is_port(port: Any) -> bool:
    return is_legal(_PORT_NAME, port) if isinstance(port, str) else bool(1 <= port <= 65535)


def _is_resource_name(name: str) -> bool:
    standard = r"(requests\.|limits\.)?(cpu|memory|ephemeral-storage|storage|hugepages-.+)"
    return is_legal(naming_rules.LABEL_KEY, name) and ("/" in name or is_legal(standard, name))


NOT_EMPTY = value_is(bool, "more than an empty text")
NOT_NEGATIVE = at_least(0)
POSITIVE = at_least(1)
DNS_LABEL = matches(naming_rules.DNS_LABEL, "at most 63 lower-case letters, digits and inner hyphens")
SUBDOMAIN = matches(naming_rules.SUBDOMAIN, _SUBDOMAIN_WORDS)
SUBDOMAIN_OR_EMPTY = matches(f"({naming_rules.SUBDOMAIN})?", _SUBDOMAIN_WORDS)
HOST = matches(rf"(\*\.)?{naming_rules.SUBDOMAIN}", "a host name in lower case")
DRIVER = matches(f"(?i)(?=.{{1,63}}$){naming_rules.SUBDOMAIN}", "a domain name of at most 63 characters")
DOMAIN_AND_PATH = matches(rf"{naming_rules.SUBDOMAIN}/[\w/.~%!$&'()*+,;=:-]+", "a domain and a path")
QUALIFIED_NAME = matches(naming_rules.LABEL_KEY, "a name such as size or example.com/size")
LABEL_VALUE = matches(naming_rules.LABEL_VALUE, "at most 63 letters, digits and inner -_.")
PATH_SEGMENT = matches(r"(?s)(?!\.\.?$)[^/%]*", "free of / and %")
DATA_KEY = matches(naming_rules.DATA_KEY, "letters, digits and -_.")
NO_BACKSTEPS = value_is(lambda path: ".." not in path.split("/"), "a path without ..")
RELATIVE_PATH = all_of(NO_BACKSTEPS, matches(r"(?s)(?!/).*", "a relative path"))
BASE64 = matches(r"[\r\n]*(([A-Za-z0-9+/][\r\n]*){4})*+([A-Za-z0-9+/\r\n]{2,5}=[=\r\n]*)?", "base64")
ADDRESS = value_is(is_address, "an IP address")
ROUTABLE_ADDRESS = all_of(ADDRESS, value_is(_is_routable, "neither loopback, link-local nor unspecified"))
CIDR = value_is(lambda text: "/" in text and parse_network(text.strip()), "a range such as 10.0.0.0/8")
PORT = between(1, 65535)
PORT_NAME = matches(_PORT_NAME, "at most 15 lower-case letters, digits and inner hyphens")
PORT_OR_NAME = value_is(_is_port, "a port from 1 to 65535, or the name of one")
PROTOCOL = Enum("TCP UDP SCTP")
COUNT_OR_PERCENT = value_is(lambda value: amount(value) >= 0, "a count or a percentage")
COUNT_OR_SHARE = all_of(
    COUNT_OR_PERCENT, value_is(lambda value: not isinstance(value, str) or amount(value) <= 100, "at most 100%")
)
QUANTITY = value_is(lambda value: (parse_quantity(value) or 0) >= 0, "at least 0")
POSITIVE_QUANTITY = value_is(lambda value: (parse_quantity(value) or 0) > 0, "a quantity above 0")
RESOURCE_NAME = value_is(_is_resource_name, "a resource such as cpu or example.com/gpu")
RESOURCE_LIST = entries(RESOURCE_NAME, QUANTITY)

LABELS = entries(QUALIFIED_NAME, LABEL_VALUE)
METADATA = Fields(
    unique("finalizers"),
    labels=LABELS,
    annotations=entries(matches(f"(?i){naming_rules.LABEL_KEY}", "a name such as example.com/note")),
)
# The rules for `key`, `operator` and `values`, but for which operators there are.
_REQUIREMENT = Fields(
    Required("key operator"),
    when("operator", "In NotIn", Required("values")),
    when("operator", "Exists DoesNotExist", forbidden("values")),
    key=QUALIFIED_NAME,
)
LABEL_SELECTOR = Fields(
    matchLabels=LABELS,
    matchExpressions=Fields(_REQUIREMENT, operator=Enum("In NotIn Exists DoesNotExist"), values=LABEL_VALUE),
)
PREFERRED_NODE_SELECTOR_TERM = Fields(
    matchExpressions=Fields(
        _REQUIREMENT,
        when("operator", "Gt Lt", refuse("values", "needs one value", lambda it: len(it.get("values", ())) != 1)),
        operator=Enum("In NotIn Exists DoesNotExist Gt Lt"),
    ),
    matchFields=Fields(
        Required("key operator"),
        refuse("values", "needs one value", lambda it: len(it.get("values", ())) != 1),
        key=Enum("metadata.name"),
        operator=Enum("In NotIn"),
        values=SUBDOMAIN,
    ),
)
NODE_SELECTOR = Fields(
    Required("nodeSelectorTerms"),
    nodeSelectorTerms=Fields(PREFERRED_NODE_SELECTOR_TERM, matchExpressions=Fields(values=LABEL_VALUE)),
)
TOLERATION = Fields(
    refuse("operator", "should be Exists without a key", lambda it: "key" not in it and it.get("operator") != "Exists"),
    refuse("effect", "should be NoExecute", lambda it: "tolerationSeconds" in it and it.get("effect") != "NoExecute"),
    when("operator", "Exists", forbidden("value")),
    key=QUALIFIED_NAME,
    operator=Enum("Equal Exists", newer="Lt Gt"),
    value=LABEL_VALUE,
    effect=Enum("NoSchedule PreferNoSchedule NoExecute"),
)
KIND = matches(f"(?i)(?=[a-z]){naming_rules.DNS_LABEL}", "letters and digits, starting with a letter")
EXPRESSION = value_is(may_be_expression, "a CEL expression")
