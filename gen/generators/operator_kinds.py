"""The kinds of OLM and ODLM, and the marks by which ODLM and we know our objects."""

from gen.kube.objects import Kind
from gen.model import names

BUNDLE_DEPLOYMENT = Kind("core.rukpak.io", "BundleDeployment")
CLUSTER_EXTENSION = Kind("olm.operatorframework.io", "ClusterExtension")
CSV = Kind("operators.coreos.com", "ClusterServiceVersion")
OPERAND_REGISTRY = Kind("operator.ibm.com", "OperandRegistry")
OPERAND_REQUEST = Kind("operator.ibm.com", "OperandRequest")
OPERATOR_GROUP = Kind("operators.coreos.com", "OperatorGroup")
SUBSCRIPTION = Kind("operators.coreos.com", "Subscription")

ODLM_LABEL = "operator.ibm.com/opreq-control"
PACKAGE_ANNOTATION = f"{names.PREFIX}package"  # on each ClusterExtension that we generate
