{"apiVersion": "operator.ibm.com/v1alpha1", "kind": "OperandRegistry", "metadata": {"name": "common", "namespace": "services", "uid": "uid-of-OperandRegistry"}, "spec": {"operators": [{"name": "db", "packageName": "db", "channel": "v1", "sourceName": "main", "sourceNamespace": "olm"}]}}
---
{"apiVersion": "operator.ibm.com/v1alpha1", "kind": "OperandRequest", "metadata": {"name": "app", "namespace": "services", "uid": "uid-of-OperandRequest"}, "spec": {"requests": [{"registry": "common", "operands": [{"name": "db"}]}]}}
