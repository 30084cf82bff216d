# What gitops-gen cannot find again in the cluster. Edit it only to resolve a merge conflict.
version: 1
previousOwners:
  knative-eventing:
    declaration: 3c1f31a7aed9
    identity:
      object: Eventing.operator.knative.dev/knative-eventing/knative-eventing
      apiVersion: operator.knative.dev/v1alpha1
      uid: 00000000-0000-4000-8000-000000000001
    settings:
      apiVersion: operator.knative.dev/v1alpha1
      kind: Eventing
      metadata:
        name: knative-eventing
        namespace: knative-eventing
      spec: {}
