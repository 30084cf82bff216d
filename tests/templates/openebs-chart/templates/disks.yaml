{{- $name := include "name" . }}
{{- $image := printf "%s/node-disk-%%s-amd64:%s" .Values.registry .Values.ndm.tag }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-ndm-config
  labels: {app: openebs, component: ndm-config, openebs.io/component-name: ndm-config, {{ include "marks" . }}}
data:
  node-disk-manager.config: |
    filterconfigs:
    - {key: path-filter, name: path filter, state: true, exclude: "loop,/dev/sdz"}

{{ include "workload" (list . "DaemonSet" "ndm" "ndm" "openebs-ndm") }}
      hostNetwork: true
      containers:
      - name: openebs-ndm
        image: {{ printf $image "manager" }}
        args: [-v=4]
        resources: {{ toJson .Values.ndm.resources }}
        securityContext: {privileged: true}
        livenessProbe: {{ include "probe" (list "pgrep" "ndm") }}
        env:
        - {{ include "field" (list "NAMESPACE" "metadata.namespace") }}
        - {{ include "field" (list "NODE_NAME" "spec.nodeName") }}
        - {name: SPARSE_FILE_DIR, value: /var/openebs/sparse}
        - {name: SPARSE_FILE_SIZE, value: "10737418240"}
        - {name: SPARSE_FILE_COUNT, value: "0"}
        volumeMounts:
        - {name: config, mountPath: /host/node-disk-manager.config, subPath: node-disk-manager.config, readOnly: true}
        - {name: udev, mountPath: /run/udev}
        - {name: procmount, mountPath: /host/proc, readOnly: true}
        - {name: basepath, mountPath: /var/openebs/ndm}
        - {name: sparsepath, mountPath: /var/openebs/sparse}
      volumes:
      - {name: config, configMap: {name: {{ $name }}-ndm-config}}
      - {name: udev, hostPath: {path: /run/udev, type: Directory}}
      - {name: procmount, hostPath: {path: /proc, type: Directory}}
      - {name: basepath, hostPath: {path: /var/openebs/ndm, type: DirectoryOrCreate}}
      - {name: sparsepath, hostPath: {path: /var/openebs/sparse}}

{{ include "workload" (list . "Deployment" "ndm-operator" "ndm-operator" "ndm-operator") }}
      containers:
      - name: {{ $name }}-ndm-operator
        image: {{ printf $image "operator" }}
        livenessProbe: {{ include "probe" (list "pgrep" "ndo") }}
        readinessProbe:
          {exec: {command: [stat, /tmp/operator-sdk-ready]}, initialDelaySeconds: 4, periodSeconds: 10, failureThreshold: 1}
        env:
        - {{ include "field" (list "WATCH_NAMESPACE" "metadata.namespace") }}
        - {{ include "field" (list "POD_NAME" "metadata.name") }}
        - {{ include "field" (list "SERVICE_ACCOUNT" "spec.serviceAccountName") }}
        - {name: OPERATOR_NAME, value: node-disk-operator}
        - {name: CLEANUP_JOB_IMAGE, value: "{{ .Values.registry }}/linux-utils:{{ .Values.version }}"}
        - {name: OPENEBS_IO_INSTALL_CRD, value: "true"}
