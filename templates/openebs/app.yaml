# The control plane of OpenEBS 1.12 and 2.12.
values:
  version: 2.12.2
  imagePrefix: openebs
  ndmImageSuffix: ""
  basePath: /var/openebs
  defaultClasses: "true"
  analytics: "true"
  jivaReplicas: "3"

# The operator manifest and the Helm chart name things differently, but set the same component labels.
components:
  apiserver:
    kind: Deployment
    name: maya-apiserver
    match:
    - labels: {openebs.io/component-name: maya-apiserver}
    - image: m-apiserver
    lift:
      version: &version
      - {path: "spec.template.spec.containers[0].image", pattern: ':(\d+\.\d+\.[^:@/]+)(?:@|$)'}
      - &label metadata.labels["openebs.io/version"]
      imagePrefix: &prefix {path: "spec.template.spec.containers[0].image", pattern: '^([^@]+)/'}
      defaultClasses: spec.template.spec.containers[0].env[name=OPENEBS_IO_CREATE_DEFAULT_STORAGE_CONFIG].value
      analytics: spec.template.spec.containers[0].env[name=OPENEBS_IO_ENABLE_ANALYTICS].value
      jivaReplicas: spec.template.spec.containers[0].env[name=OPENEBS_IO_JIVA_REPLICA_COUNT].value
  apiserver-service:
    kind: Service
    name: maya-apiserver-service
    match: {labels: {openebs.io/component-name: maya-apiserver-svc}}
  provisioner:
    kind: Deployment
    name: openebs-provisioner
    match:
    - labels: {openebs.io/component-name: openebs-provisioner}
    - image: openebs-k8s-provisioner
    lift: &release
      version: *version
      imagePrefix: *prefix
  localpv-provisioner:
    kind: Deployment
    name: openebs-localpv-provisioner
    match:
    - labels: {openebs.io/component-name: openebs-localpv-provisioner}
    - image: provisioner-localpv
    lift: *release
  snapshot-operator:
    kind: Deployment
    name: openebs-snapshot-operator
    match: {labels: {openebs.io/component-name: openebs-snapshot-operator}}
    lift: *release
  admission-server:
    kind: Deployment
    name: openebs-admission-server
    match: {labels: {openebs.io/component-name: admission-webhook}}
    lift: *release
  ndm:
    kind: DaemonSet
    name: openebs-ndm
    match:
    - labels: {openebs.io/component-name: ndm}
    - image: node-disk-manager
    lift:
      version: *label
      ndmImageSuffix: {path: "spec.template.spec.containers[0].image", pattern: 'node-disk-manager(-\w+):'}
  ndm-operator:
    kind: Deployment
    name: openebs-ndm-operator
    match:
    - labels: {openebs.io/component-name: ndm-operator}
    - image: node-disk-operator
    lift:
      version: *label
  ndm-config:
    kind: ConfigMap
    name: openebs-ndm-config
    match: {labels: {openebs.io/component-name: ndm-config}}
  # RBAC carries no component label, so it is found through the workloads that run under it.
  service-account:
    kind: ServiceAccount
    name: openebs-maya-operator
    match: {linkedTo: [apiserver, provisioner, localpv-provisioner, snapshot-operator, admission-server, ndm]}
  role-binding:
    kind: ClusterRoleBinding
    name: openebs-maya-operator
    match: {linkedTo: service-account}
  role:
    kind: ClusterRole
    name: openebs-maya-operator
    match: {linkedTo: role-binding}
  hostpath-class: {kind: StorageClass, name: openebs-hostpath}
  device-class: {kind: StorageClass, name: openebs-device}
  # Installed CRDs have full schemas, which these must not replace.
  blockdevices:
    {kind: CustomResourceDefinition, name: blockdevices.openebs.io, whenFound: leave}
  blockdeviceclaims:
    {kind: CustomResourceDefinition, name: blockdeviceclaims.openebs.io, whenFound: leave}

upgrades:
  "2.12": "1.12"
