"""Rules for Services, their endpoints, Ingresses and NetworkPolicies."""

from collections.abc import Iterator

from gen.apiserver import naming_rules
from gen.apiserver.rules import formats
from gen.apiserver.rules.formats import parse_network
from gen.apiserver.rules.language import (
    Enum,
    Fault,
    Fields,
    Required,
    all_of,
    at_least_one,
    at_most,
    at_most_one,
    between,
    exactly_one,
    forbidden,
    matches,
    provided,
    refuse,
    union,
    unique,
    unless,
    value_is,
    when,
    when_set,
    with_spec,
)
from gen.kube.objects import Obj

_CLUSTER_IP = value_is(lambda text: text == "None" or formats.is_address(text), "an IP address or None")
_TRAFFIC_POLICY = Enum("Cluster Local")
_NAMED_IF_SEVERAL = provided(
    lambda it: len(it.get("ports", ())) > 1, "when there are several ports", Fields(ports=Fields(Required("name")))
)
_PORT = Fields(
    name=matches(f"|{naming_rules.DNS_LABEL}", "at most 63 lower-case letters, digits and inner hyphens"),
    protocol=formats.PROTOCOL,
    appProtocol=formats.QUALIFIED_NAME,
)


def _has_node_port_twice(spec: Obj) -> bool:
    ports = [(port["nodePort"], port["protocol"]) for port in spec.get("ports", ()) if "nodePort" in port]
    return len(set(ports)) < len(ports)


_SERVICE = Fields(
    provided(
        lambda it: it["type"] != "ExternalName" and it.get("clusterIP") != "None",
        "unless the Service is headless",
        Required("ports"),
    ),
    _NAMED_IF_SEVERAL,
    unique("ports", "name"),
    refuse("ports", "would have the same nodePort twice", _has_node_port_twice),
    unique("ipFamilies"),
    when("type", "ExternalName", Required("externalName"), forbidden("clusterIP ipFamilies ipFamilyPolicy")),
    when("type", "ExternalName", Fields(externalName=matches(rf"{naming_rules.SUBDOMAIN}\.?", "a host name"))),
    when("type", "NodePort LoadBalancer", Fields(clusterIP=formats.ADDRESS)),
    when("type", "ClusterIP", Fields(ports=Fields(forbidden("nodePort")))),
    unless(
        "type",
        "LoadBalancer",
        forbidden("loadBalancerSourceRanges loadBalancerClass allocateLoadBalancerNodePorts healthCheckNodePort"),
    ),
    unless("externalTrafficPolicy", "Local", forbidden("healthCheckNodePort")),
    provided(
        lambda it: it["type"] in ("ClusterIP", "ExternalName") and "externalIPs" not in it,
        "for a Service that cannot be reached from outside",
        forbidden("externalTrafficPolicy"),
    ),
    when_set("clusterIPs", Required("clusterIP")),
    refuse("clusterIPs", "should start with clusterIP", lambda it: it["clusterIPs"][0] != it["clusterIP"]),
    unique("clusterIPs"),
    when("ipFamilyPolicy", "SingleStack", at_most(1, "ipFamilies"), at_most(1, "clusterIPs")),
    type=Enum("ClusterIP NodePort LoadBalancer ExternalName"),
    selector=formats.LABELS,
    ports=Fields(_PORT, Required("port"), port=formats.PORT, targetPort=formats.PORT_OR_NAME, nodePort=formats.PORT),
    clusterIP=_CLUSTER_IP,
    clusterIPs=_CLUSTER_IP,
    externalIPs=formats.ROUTABLE_ADDRESS,
    externalTrafficPolicy=_TRAFFIC_POLICY,
    internalTrafficPolicy=_TRAFFIC_POLICY,
    healthCheckNodePort=formats.PORT,
    ipFamilies=Enum("IPv4 IPv6"),
    ipFamilyPolicy=Enum("SingleStack PreferDualStack RequireDualStack"),
    loadBalancerClass=formats.QUALIFIED_NAME,
    loadBalancerSourceRanges=formats.CIDR,
    sessionAffinity=Enum("None ClientIP"),
    sessionAffinityConfig=Fields(clientIP=Fields(timeoutSeconds=between(1, 86400))),
    trafficDistribution=Enum("PreferClose PreferSameZone PreferSameNode"),
)

_ENDPOINT_ADDRESS = Fields(
    Required("ip"), ip=formats.ROUTABLE_ADDRESS, hostname=formats.DNS_LABEL, nodeName=formats.SUBDOMAIN
)
_SUBSET = Fields(
    at_least_one("addresses notReadyAddresses"),
    _NAMED_IF_SEVERAL,
    addresses=_ENDPOINT_ADDRESS,
    notReadyAddresses=_ENDPOINT_ADDRESS,
    ports=Fields(_PORT, Required("port"), port=formats.PORT),
)
_FULL_NAME = matches(rf"(?=.*\..)({naming_rules.DNS_LABEL}(\.|$))+", "a domain name with at least two parts")
_ENDPOINT_SLICE = Fields(
    Required("addressType"),
    refuse(
        "ports", "would have the same name twice", lambda it: len({p["name"] for p in it["ports"]}) < len(it["ports"])
    ),
    when("addressType", "IPv4 IPv6", Fields(endpoints=Fields(addresses=formats.ROUTABLE_ADDRESS))),
    when("addressType", "IPv4", Fields(endpoints=Fields(addresses=matches("[^:]*", "an IPv4 address")))),
    when("addressType", "IPv6", Fields(endpoints=Fields(addresses=matches(".*:.*", "an IPv6 address")))),
    when("addressType", "FQDN", Fields(endpoints=Fields(addresses=_FULL_NAME))),
    addressType=Enum("IPv4 IPv6 FQDN"),
    endpoints=Fields(
        Required("addresses"),
        unique("addresses"),
        hostname=formats.DNS_LABEL,
        nodeName=formats.SUBDOMAIN,
        hints=Fields(
            unique("forZones"),
            unique("forNodes"),
            forZones=Fields(name=formats.LABEL_VALUE),
            forNodes=Fields(Required("name"), name=formats.SUBDOMAIN),
        ),
    ),
    ports=_PORT,
)

_TYPED_REFERENCE = Fields(
    Required("kind name"), apiGroup=formats.SUBDOMAIN, kind=formats.PATH_SEGMENT, name=formats.PATH_SEGMENT
)
_BACKEND = Fields(
    exactly_one("service resource"),
    resource=_TYPED_REFERENCE,
    service=Fields(
        Required("name port"),
        name=formats.DNS_LABEL,
        port=Fields(exactly_one("name number"), name=formats.PORT_NAME, number=formats.PORT),
    ),
)
_PLAIN_PATH = matches(r"(?!.*(//|/\.\.?(/|$)|%2[fF]))/.*", "an absolute path, without //, /./ or /../")
_INGRESS_PATH = Fields(
    Required("pathType backend"),
    when("pathType", "Exact Prefix", Required("path"), Fields(path=_PLAIN_PATH)),
    pathType=Enum("Exact Prefix ImplementationSpecific"),
    path=matches("/.*", "an absolute path"),
    backend=_BACKEND,
)
_INGRESS = Fields(
    at_least_one("rules defaultBackend"),
    ingressClassName=formats.SUBDOMAIN,
    defaultBackend=_BACKEND,
    rules=Fields(
        host=all_of(formats.HOST, value_is(lambda host: not formats.is_address(host), "a name, and not an address")),
        http=Fields(Required("paths"), paths=_INGRESS_PATH),
    ),
    tls=Fields(hosts=formats.HOST, secretName=formats.SUBDOMAIN),
)
_INGRESS_CLASS = Fields(
    Required("controller"),
    controller=formats.DOMAIN_AND_PATH,
    parameters=Fields(_TYPED_REFERENCE, union("scope", Cluster="", Namespace="namespace"), namespace=formats.DNS_LABEL),
)


def _exceptions_are_inside(block: Obj) -> Iterator[Fault]:
    whole = parse_network(block["cidr"])
    for index, part in enumerate(map(parse_network, block.get("except", ()))):
        if whole and part and (part.network_address not in whole or part.prefixlen <= whole.prefixlen):
            yield Fault(("except", index), "should be a smaller range inside cidr")


_PEER = Fields(
    at_least_one("podSelector namespaceSelector ipBlock"),
    at_most_one("ipBlock podSelector"),
    at_most_one("ipBlock namespaceSelector"),
    podSelector=formats.LABEL_SELECTOR,
    namespaceSelector=formats.LABEL_SELECTOR,
    ipBlock=Fields(Required("cidr"), _exceptions_are_inside, cidr=formats.CIDR, **{"except": formats.CIDR}),
)
_POLICY_PORT = Fields(
    when_set(
        "endPort",
        refuse(
            "port",
            "should be a number up to endPort",
            lambda it: not isinstance(it.get("port"), int) or it["port"] > it["endPort"],
        ),
    ),
    protocol=formats.PROTOCOL,
    port=formats.PORT_OR_NAME,
    endPort=formats.PORT,
)
_NETWORK_POLICY = Fields(
    at_most(2, "policyTypes"),
    podSelector=formats.LABEL_SELECTOR,
    policyTypes=Enum("Ingress Egress"),
    ingress=Fields(ports=_POLICY_PORT, **{"from": _PEER}),
    egress=Fields(ports=_POLICY_PORT, to=_PEER),
)
_SERVICE_CIDR = Fields(
    Required("cidrs"),
    refuse(
        "cidrs",
        "should have at most one range of each IP family",
        lambda it: len({":" in each for each in it["cidrs"]}) < len(it["cidrs"]),
    ),
    cidrs=formats.CIDR,
)

RULES = {
    "EndpointSlice": _ENDPOINT_SLICE,
    "Endpoints": Fields(subsets=_SUBSET),
    "Ingress": with_spec(_INGRESS),
    "IngressClass": with_spec(_INGRESS_CLASS),
    "NetworkPolicy": Fields(spec=_NETWORK_POLICY),
    "Service": with_spec(_SERVICE),
    "ServiceCIDR": with_spec(_SERVICE_CIDR),
}
