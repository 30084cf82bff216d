apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shop:node-reader
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
