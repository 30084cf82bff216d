"""Rules for the kinds that extend the API server: webhooks, admission policies and APIServices."""

from gen.apiserver import naming_rules
from gen.apiserver.rules import formats
from gen.apiserver.rules.language import (
    Enum,
    Fields,
    Required,
    alone,
    at_least_one,
    at_most_one,
    between,
    exactly_one,
    forbidden,
    is_set,
    matches,
    provided,
    refuse,
    unique,
    with_spec,
)

CLIENT_CONFIG = Fields(
    exactly_one("url service"),
    url=matches(r"(?i:https)://[^/?#@\s]+(/[^?#]*)?", "an https URL without a user, a query or a fragment"),
    service=Fields(
        Required("name namespace"),
        port=formats.PORT,
        path=matches(rf"(/{naming_rules.SUBDOMAIN})*/?", "a path in lower case"),
    ),
    caBundle=formats.BASE64,
)
VERSION_NAME = matches(rf"(?=[a-z]){naming_rules.DNS_LABEL}", "a version such as v1")


def review_versions(name: str) -> Fields:
    """Return the rules for the list of versions in which a webhook can be called."""
    return Fields(
        unique(name),
        refuse(name, "needs v1 or v1beta1", lambda it: {"v1", "v1beta1"}.isdisjoint(it.get(name, ()))),
        **{name: VERSION_NAME},
    )


_FAILURE_POLICY = Enum("Fail Ignore")
_RULE = Fields(
    Required("apiGroups apiVersions operations resources"),
    alone("*", "apiGroups apiVersions operations"),
    alone("*/*", "resources"),
    refuse(
        "resources",
        "should have only subresources beside *",
        lambda it: "*" in it["resources"] and any("/" not in each and each != "*" for each in it["resources"]),
    ),
    apiVersions=formats.NOT_EMPTY,
    resources=formats.NOT_EMPTY,
    operations=Enum("* CREATE UPDATE DELETE CONNECT"),
    scope=Enum("* Cluster Namespaced"),
)
_MATCHING = Fields(
    matchPolicy=Enum("Exact Equivalent"),
    namespaceSelector=formats.LABEL_SELECTOR,
    objectSelector=formats.LABEL_SELECTOR,
)
_CONDITIONS = Fields(
    matchConditions=Fields(Required("name expression"), name=formats.QUALIFIED_NAME, expression=formats.EXPRESSION),
)
_WEBHOOK = Fields(
    Required("name clientConfig sideEffects"),
    review_versions("admissionReviewVersions"),
    _MATCHING,
    _CONDITIONS,
    name=matches(rf"(?=.*\..*\.){naming_rules.SUBDOMAIN}", "a domain name with at least three parts"),
    clientConfig=CLIENT_CONFIG,
    rules=_RULE,
    failurePolicy=_FAILURE_POLICY,
    sideEffects=Enum("None NoneOnDryRun"),
    timeoutSeconds=between(1, 30),
)
_REINVOCATION = Enum("Never IfNeeded")

_NAMED_RULE = Fields(_RULE, unique("resourceNames"), resourceNames=formats.PATH_SEGMENT)
_MATCHED_RESOURCES = Fields(_MATCHING, resourceRules=_NAMED_RULE, excludeResourceRules=_NAMED_RULE)
_POLICY = Fields(
    Required("matchConstraints.resourceRules"),
    _CONDITIONS,
    matchConstraints=_MATCHED_RESOURCES,
    failurePolicy=_FAILURE_POLICY,
    paramKind=Fields(
        Required("apiVersion kind"),
        apiVersion=matches(rf"({naming_rules.SUBDOMAIN}/)?(?=[a-z]){naming_rules.DNS_LABEL}", "a group and a version"),
        kind=formats.KIND,
    ),
    variables=Fields(
        Required("name expression"), name=matches(r"[_a-zA-Z]\w*", "a CEL identifier"), expression=formats.EXPRESSION
    ),
)
_VALIDATING_POLICY = Fields(
    _POLICY,
    at_least_one("validations auditAnnotations"),
    unique("auditAnnotations", "key"),
    validations=Fields(
        Required("expression"),
        expression=formats.EXPRESSION,
        messageExpression=formats.EXPRESSION,
        message=matches(r"\s*\S[^\n]*\s*", "one line"),
        reason=Enum("Forbidden Invalid RequestEntityTooLarge Unauthorized"),
    ),
    auditAnnotations=Fields(
        Required("key valueExpression"), key=formats.LABEL_VALUE, valueExpression=formats.EXPRESSION
    ),
)
_BINDING = Fields(
    Required("policyName"),
    policyName=formats.SUBDOMAIN,
    matchResources=_MATCHED_RESOURCES,
    paramRef=Fields(
        exactly_one("name selector"),
        Required("parameterNotFoundAction"),
        name=formats.PATH_SEGMENT,
        selector=formats.LABEL_SELECTOR,
        parameterNotFoundAction=Enum("Allow Deny"),
    ),
)
_VALIDATING_BINDING = Fields(
    _BINDING,
    Required("validationActions"),
    unique("validationActions"),
    refuse(
        "validationActions", "would have both Deny and Warn", lambda it: {"Deny", "Warn"} <= {*it["validationActions"]}
    ),
    validationActions=Enum("Deny Warn Audit"),
)
_API_SERVICE = Fields(
    Required("version groupPriorityMinimum versionPriority"),
    provided(lambda it: not is_set(it, "service"), "without a service", forbidden("caBundle insecureSkipTLSVerify")),
    at_most_one("caBundle insecureSkipTLSVerify"),
    groupPriorityMinimum=between(1, 20000),
    versionPriority=between(1, 1000),
    service=Fields(Required("name namespace"), port=formats.PORT),
    caBundle=formats.BASE64,
)

RULES = {
    "APIService": Fields(
        with_spec(_API_SERVICE),
        refuse(
            "metadata.name",
            "should be spec.version, a dot and spec.group",
            lambda it: it["metadata"]["name"] != f"{it['spec']['version']}.{it['spec'].get('group', '')}",
        ),
    ),
    "MutatingAdmissionPolicy": with_spec(
        Fields(_POLICY, Required("mutations reinvocationPolicy"), reinvocationPolicy=_REINVOCATION)
    ),
    "MutatingAdmissionPolicyBinding": with_spec(_BINDING),
    "MutatingWebhookConfiguration": Fields(webhooks=Fields(_WEBHOOK, reinvocationPolicy=_REINVOCATION)),
    "ValidatingAdmissionPolicy": with_spec(_VALIDATING_POLICY),
    "ValidatingAdmissionPolicyBinding": with_spec(_VALIDATING_BINDING),
    "ValidatingWebhookConfiguration": Fields(webhooks=_WEBHOOK),
}
