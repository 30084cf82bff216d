{{- define "name" }}{{ .Release.Name }}{{ if not (contains "openebs" .Release.Name) }}-openebs{{ end }}{{ end }}

{{- define "marks" }}chart: openebs-{{ .Chart.Version }}, release: {{ .Release.Name }}, heritage: Helm{{ end }}

{{- define "field" }}{name: {{ first . }}, valueFrom: {fieldRef: {fieldPath: {{ last . }}}}}{{ end }}

{{- define "probe" }}{exec: {command: {{ toJson . }}}, initialDelaySeconds: 30, periodSeconds: 60}{{ end }}

{{- define "running" }}{{ include "probe" (list "sh" "-c" (printf "test `pgrep -c \"^%s.*\"` = 1" (trunc 15 .))) }}{{ end }}

{{- /* All down to the pod's spec. Takes the root, the kind, the name's ending, the component's name and the pods' name. */}}
{{- define "workload" }}
{{- $root := index . 0 }}{{ $kind := index . 1 }}{{ $part := index . 2 }}
{{- $own := printf "openebs.io/component-name: %s, openebs.io/version: %s" (index . 3) $root.Values.version }}
{{- $selector := printf "app: openebs, release: %s" $root.Release.Name }}
{{- $labels := printf "%s, component: %s" $selector $part }}
{{- if eq $part "ndm" }}{{ $selector = $labels }}{{ end }}
{{- if eq $part "admission-server" }}
{{- $selector = "app: admission-webhook" }}{{ $labels = printf "%s, release: %s" $selector $root.Release.Name }}
{{- end }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata:
  name: {{ include "name" $root }}-{{ $part }}
  labels: { {{ $labels }}, {{ $own }}, chart: openebs-{{ $root.Chart.Version }}, heritage: Helm }
spec:
  {{- if eq $kind "Deployment" }}
  replicas: 1
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels: { {{ $selector }} }
  template:
    metadata:
      labels: { {{ $labels }}, {{ $own }}, name: {{ index . 4 }} }
    spec:
      serviceAccountName: {{ include "name" $root }}
{{- end }}
