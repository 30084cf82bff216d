"""The kinds of OLM and ODLM."""

from gen.kube.objects import Kind

BUNDLE_DEPLOYMENT = Kind("core.rukpak.io", "BundleDeployment")
CSV = Kind("operators.coreos.com", "ClusterServiceVersion")
EXTENSION = Kind("olm.operatorframework.io", "ClusterExtension")
OPERATOR_GROUP = Kind("operators.coreos.com", "OperatorGroup")
REGISTRY = Kind("operator.ibm.com", "OperandRegistry")
REQUEST = Kind("operator.ibm.com", "OperandRequest")
SUBSCRIPTION = Kind("operators.coreos.com", "Subscription")

FOR_SUBSCRIPTIONS = (REQUEST, REGISTRY, SUBSCRIPTION, OPERATOR_GROUP)
FOR_EXTENSIONS = (EXTENSION, BUNDLE_DEPLOYMENT, SUBSCRIPTION, CSV)
