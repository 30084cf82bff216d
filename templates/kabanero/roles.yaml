# Stack controllers put their stacks' triggers beside Tekton itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kabanero-trigger-role
  namespace: tekton-pipelines
rules:
- apiGroups: [tekton.dev, triggers.tekton.dev]
  resources: [eventlisteners, triggerbindings, triggertemplates]
  verbs: [get, list, watch, create, update, patch, delete]
---
# What a team's pipelines may deploy to its target namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kabanero-pipeline-deploy-role
rules:
- {apiGroups: [appsody.dev], resources: [appsodyapplications], verbs: [get, list, watch, create, update, patch, delete]}
- apiGroups: [openliberty.io]
  resources: [openlibertyapplications]
  verbs: [get, list, watch, create, update, patch, delete]
