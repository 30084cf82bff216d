{{- $name := include "name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {app: openebs, {{ include "marks" . }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {app: openebs, {{ include "marks" . }}}
rules:
- {apiGroups: [openebs.io], resources: ["*"], verbs: ["*"]}
- {apiGroups: ["*"], resources: [storageclasses, persistentvolumes, persistentvolumeclaims], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {app: openebs, {{ include "marks" . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }}}
