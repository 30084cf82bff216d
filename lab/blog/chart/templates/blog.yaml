apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {helm.sh/chart: blog-{{ .Chart.Version }}}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
      - name: blog
        image: example.com/blog:{{ .Chart.Version }}
        envFrom:
        - secretRef: {name: {{ .Release.Name }}}
        {{- if semverCompare "<1.1.0" .Chart.Version }}
        env:
        - {name: LEGACY_FEEDS, value: "on"}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {helm.sh/chart: blog-{{ .Chart.Version }}}
spec:
  selector: {app: {{ .Release.Name }}}
  ports:
  - port: 80
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  ADMIN_PASSWORD: {{ randAlphaNum 20 | quote }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: migrate
        image: example.com/blog:{{ .Chart.Version }}
        args: [migrate]
