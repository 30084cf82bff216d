"""Rules for who may call the API, and how often: RBAC and flow control."""

from gen.apiserver import naming_rules
from gen.apiserver.rules import formats
from gen.apiserver.rules.language import (
    Enum,
    Fields,
    Required,
    alone,
    at_least_one,
    between,
    forbidden,
    is_set,
    matches,
    not_above,
    provided,
    union,
    unique,
    unless,
    when,
    when_set,
    with_spec,
)

_RBAC_GROUP = Enum("rbac.authorization.k8s.io")
_POLICY_RULE = Fields(
    Required("verbs"),
    when_set("nonResourceURLs", forbidden("apiGroups resources resourceNames")),
    provided(lambda it: not is_set(it, "nonResourceURLs"), "in a rule for resources", Required("apiGroups resources")),
)
_BINDING = Fields(
    Required("roleRef"),
    roleRef=Fields(
        Required("kind name"), apiGroup=_RBAC_GROUP, kind=Enum("Role ClusterRole"), name=formats.PATH_SEGMENT
    ),
    subjects=Fields(
        Required("kind name"),
        when("kind", "ServiceAccount", forbidden("apiGroup"), Fields(name=formats.SUBDOMAIN)),
        when("kind", "User Group", Fields(apiGroup=_RBAC_GROUP)),
        kind=Enum("ServiceAccount User Group"),
    ),
)

_FLOW_VERBS = Fields(
    Required("verbs"),
    unique("verbs"),
    alone("*", "verbs"),
    verbs=Enum("* get list create update delete deletecollection patch watch proxy"),
)
_FLOW_RULE = Fields(
    Required("subjects"),
    at_least_one("resourceRules nonResourceRules"),
    subjects=Fields(
        union("kind", User="user", Group="group", ServiceAccount="serviceAccount"),
        user=Fields(Required("name")),
        group=Fields(Required("name")),
        serviceAccount=Fields(
            Required("name namespace"),
            unless("name", "*", Fields(name=formats.SUBDOMAIN)),
            namespace=formats.DNS_LABEL,
        ),
    ),
    resourceRules=Fields(
        _FLOW_VERBS,
        Required("apiGroups resources"),
        *map(unique, ("apiGroups", "resources", "namespaces")),
        alone("*", "apiGroups resources namespaces"),
        unless("clusterScope", "true", Required("namespaces")),
        namespaces=matches(rf"\*|{naming_rules.DNS_LABEL}", "a namespace or *"),
    ),
    nonResourceRules=Fields(
        _FLOW_VERBS,
        Required("nonResourceURLs"),
        unique("nonResourceURLs"),
        alone("*", "nonResourceURLs"),
        nonResourceURLs=matches(r"\*|(?!.*//)/([^ *]*|([^ *]*/)?\*)", "a path, which may end in /*"),
    ),
)
_FLOW_SCHEMA = Fields(
    Required("priorityLevelConfiguration.name"),
    matchingPrecedence=between(1, 10000),
    priorityLevelConfiguration=Fields(name=formats.SUBDOMAIN),
    distinguisherMethod=Fields(Required("type"), type=Enum("ByUser ByNamespace")),
    rules=_FLOW_RULE,
)
_SHARES = Fields(nominalConcurrencyShares=formats.NOT_NEGATIVE, lendablePercent=between(0, 100))
_PRIORITY_LEVEL = Fields(
    Required("type"),
    when("type", "Limited", Required("limited"), forbidden("exempt")),
    when("type", "Exempt", forbidden("limited")),
    type=Enum("Limited Exempt"),
    exempt=_SHARES,
    limited=Fields(
        _SHARES,
        Required("limitResponse"),
        borrowingLimitPercent=formats.NOT_NEGATIVE,
        limitResponse=Fields(
            union("type", Queue="queuing", Reject=""),
            queuing=Fields(
                not_above("handSize", "queues"),
                queues=between(1, 10_000_000),
                handSize=formats.POSITIVE,
                queueLengthLimit=formats.POSITIVE,
            ),
        ),
    ),
)

RULES = {
    "ClusterRole": Fields(
        rules=_POLICY_RULE,
        aggregationRule=Fields(Required("clusterRoleSelectors"), clusterRoleSelectors=formats.LABEL_SELECTOR),
    ),
    "ClusterRoleBinding": Fields(
        _BINDING,
        roleRef=Fields(kind=Enum("ClusterRole")),
        subjects=Fields(when("kind", "ServiceAccount", Required("namespace"))),
    ),
    "FlowSchema": with_spec(_FLOW_SCHEMA),
    "PriorityLevelConfiguration": Fields(
        with_spec(_PRIORITY_LEVEL), unless("metadata.name", "exempt", Fields(spec=Fields(type=Enum("Limited"))))
    ),
    "Role": Fields(rules=Fields(_POLICY_RULE, forbidden("nonResourceURLs"))),
    "RoleBinding": _BINDING,
}
