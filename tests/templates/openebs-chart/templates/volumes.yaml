{{- $name := include "name" . }}
{{- $image := printf "%s/%%s:%s" .Values.registry .Values.version }}
{{- $namespace := printf "{name: OPENEBS_NAMESPACE, value: %s}" .Release.Namespace }}
{{- $node := include "field" (list "NODE_NAME" "spec.nodeName") }}
{{- $account := include "field" (list "OPENEBS_SERVICE_ACCOUNT" "spec.serviceAccountName") }}
{{- $service := printf "{name: OPENEBS_MAYA_SERVICE_NAME, value: %s-apiservice}" $name }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-apiservice
  labels: {app: openebs, openebs.io/component-name: maya-apiserver-svc, {{ include "marks" . }}}
spec:
  selector: {app: openebs, release: {{ .Release.Name }}, component: apiserver}
  ports: [{name: api, port: 5656}]

{{ include "workload" (list . "Deployment" "apiserver" "maya-apiserver" "maya-apiserver") }}
      containers:
      - name: openebs-apiserver
        image: {{ printf $image "m-apiserver" }}
        ports: [{containerPort: 5656}]
        livenessProbe: {{ include "probe" (list "/usr/local/bin/mayactl" "version") }}
        env:
        - {{ include "field" (list "OPENEBS_NAMESPACE" "metadata.namespace") }}
        - {{ $account }}
        - {{ include "field" (list "OPENEBS_MAYA_POD_NAME" "metadata.name") }}
        - {name: OPENEBS_IO_CREATE_DEFAULT_STORAGE_CONFIG, value: "true"}
        - {name: OPENEBS_IO_INSTALL_DEFAULT_CSTOR_SPARSE_POOL, value: "false"}
        - {name: OPENEBS_IO_LOCALPV_HOSTPATH_DIR, value: {{ .Values.localPath }}}
        - {name: OPENEBS_IO_BASE_DIR, value: /var/openebs}
        - {name: OPENEBS_IO_JIVA_REPLICA_COUNT, value: "3"}
        {{- range $setting, $part := dict
          "JIVA_CONTROLLER" "jiva" "JIVA_REPLICA" "jiva" "CSTOR_TARGET" "cstor-istgt" "CSTOR_POOL" "cstor-pool"
          "CSTOR_POOL_MGMT" "cstor-pool-mgmt" "CSTOR_VOLUME_MGMT" "cstor-volume-mgmt" "VOLUME_MONITOR" "m-exporter"
          "CSTOR_POOL_EXPORTER" "m-exporter" "HELPER" "linux-utils" }}
        - {name: OPENEBS_IO_{{ $setting }}_IMAGE, value: "{{ printf $image $part }}"}
        {{- end }}
        - {name: OPENEBS_IO_ENABLE_ANALYTICS, value: "true"}
        - {name: OPENEBS_IO_INSTALLER_TYPE, value: charts-helm}

{{ include "workload" (list . "Deployment" "provisioner" "openebs-provisioner" "openebs-provisioner") }}
      containers:
      - name: openebs-provisioner
        image: {{ printf $image "openebs-k8s-provisioner" }}
        livenessProbe: {{ include "running" "openebs-provisioner" }}
        env: [{{ $namespace }}, {{ $node }}, {{ $service }}]

{{ include "workload" (list . "Deployment" "snapshot-operator" "openebs-snapshot-operator" "openebs-snapshot-operator") }}
      containers:
      {{- range list "snapshot-controller" "snapshot-provisioner" }}
      - name: openebs-{{ . }}
        image: {{ printf $image . }}
        livenessProbe: {{ include "running" . }}
        env: [{{ $namespace }}, {{ $node }}, {{ $service }}]
      {{- end }}

{{ include "workload" (list . "Deployment" "admission-server" "admission-webhook" "admission-webhook") }}
      containers:
      - name: admission-webhook
        image: {{ printf $image "admission-server" }}
        imagePullPolicy: Always
        args: [-alsologtostderr, -v=2, "2>&1"]
        livenessProbe: {{ include "running" "admission-server" }}
        env:
        - {{ include "field" (list "OPENEBS_NAMESPACE" "metadata.namespace") }}
        - {name: ADMISSION_WEBHOOK_FAILURE_POLICY, value: Fail}

{{ include "workload" (list . "Deployment" "localpv-provisioner" "openebs-localpv-provisioner" "openebs-localpv-provisioner") }}
      containers:
      - name: openebs-localpv-provisioner
        image: {{ printf $image "provisioner-localpv" }}
        livenessProbe: {{ include "running" "provisioner-localpv" }}
        env:
        - {{ $namespace }}
        - {{ $node }}
        - {{ $account }}
        - {name: OPENEBS_IO_ENABLE_ANALYTICS, value: "true"}
        - {name: OPENEBS_IO_BASE_PATH, value: {{ .Values.localPath }}}
        - {name: OPENEBS_IO_HELPER_IMAGE, value: "{{ printf $image "linux-utils" }}"}
        - {name: OPENEBS_IO_INSTALLER_TYPE, value: charts-helm}
