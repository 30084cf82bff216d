# Two entries for one package.
apiVersion: operator.ibm.com/v1alpha1
kind: OperandRegistry
metadata: {name: common, namespace: services}
spec:
  operators:
  - &entry
    name: console
    packageName: console-operator
    channel: v3.1
    fallbackChannels: [v4.0]
    scope: public
    sourceName: example
    sourceNamespace: olm
  - {<<: *entry, name: platform-console, channel: v4.0, fallbackChannels: [v3.1]}
---
apiVersion: operator.ibm.com/v1alpha1
kind: OperandRequest
metadata: {name: billing, namespace: services}
spec:
  requests:
  - {registry: common, operands: [{name: console}]}
---
apiVersion: operator.ibm.com/v1alpha1
kind: OperandRequest
metadata: {name: shop, namespace: services}
spec:
  requests:
  - {registry: common, operands: [{name: platform-console}]}
