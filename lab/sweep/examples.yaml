# What the schema does not say about valid objects. Every host and address here is on loopback.
# NAME stands for the case's own name, and PORT1 and ADDRESS1 for a node port and a cluster IP of its own.

# The forms that a type can take. A field is tried in the first form that has it, or else in the first form.
# Required fields are added, and `{}` stands for the first form of its type.
forms:
  Deployment: [{spec: {}}]
  DeploymentSpec:
  - &workload {selector: {matchLabels: &labels {app: NAME}}, template: &template {metadata: {labels: *labels}, spec: {}}}
  - {<<: *workload, progressDeadlineSeconds: 300}
  DeploymentStrategy: &strategies [{type: RollingUpdate}, {type: RollingUpdate, rollingUpdate: {}}]
  RollingUpdateDeployment: [{maxSurge: 1}, {maxSurge: 0, maxUnavailable: 1}]
  DaemonSet: [{spec: {}}]
  DaemonSetSpec: [*workload]
  DaemonSetUpdateStrategy: *strategies
  RollingUpdateDaemonSet: [{maxUnavailable: 2}, {maxSurge: 1, maxUnavailable: 0}]
  ReplicaSet: [{spec: {}}]
  ReplicaSetSpec: [*workload]
  ReplicationController: [{spec: {}}]
  ReplicationControllerSpec: [{template: *template}, {selector: *labels, template: *template}]
  StatefulSet: [{spec: {}}]
  StatefulSetSpec:
  - {<<: *workload, replicas: 0}
  - &stateful
    <<: *workload
    podManagementPolicy: Parallel
    volumeClaimTemplates: [{metadata: {name: data}, spec: {}}]
    persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}
  - {<<: *workload, podManagementPolicy: Parallel, replicas: 2, updateStrategy: {}}
  - {<<: *stateful, replicas: 2, ordinals: {start: 1}}
  StatefulSetUpdateStrategy: *strategies
  RollingUpdateStatefulSetStrategy: [{partition: 1}]
  Job: [{spec: {}}]
  JobTemplateSpec: [{spec: {}}]
  JobSpec:
  - &job {template: {spec: {restartPolicy: Never}}}
  - {template: {metadata: {labels: *labels}, spec: {restartPolicy: Never}}}
  - {<<: *job, completions: 3, parallelism: 2}
  - &indexed {<<: *job, completionMode: Indexed, completions: 3}
  - {<<: *indexed, backoffLimitPerIndex: 1}
  - {<<: *indexed, backoffLimitPerIndex: 1, maxFailedIndexes: 1}
  - {<<: *indexed, successPolicy: {}}
  - {<<: *workload, manualSelector: true, template: {metadata: {labels: *labels}, spec: {restartPolicy: Never}}}
  PodFailurePolicyRule: [{action: FailJob, onExitCodes: {}}, {action: Ignore, onPodConditions: [{}]}]
  SuccessPolicyRule: [{succeededCount: 1}, {succeededIndexes: 0-1}]
  CronJob: [{spec: {}}]
  Pod: [{spec: {}}]
  PodTemplate: [{template: {spec: {}}}]
  PodSpec:
  - {containers: [&app {name: app, image: "localhost/app:1"}]}
  - {containers: [*app], initContainers: [&init {name: init, image: "localhost/init:1"}]}
  - {containers: [*app], volumes: [{name: extra}]}
  - containers: [{<<: *app, volumeMounts: [{}], volumeDevices: [{}]}]
    initContainers: [{<<: *init, volumeMounts: [{}], volumeDevices: [{}]}]
    volumes: [{name: files, emptyDir: {}}, {name: disk, persistentVolumeClaim: {claimName: disk}}]
  - containers: [*app]
    initContainers:
    - {<<: *init, restartPolicy: Always, livenessProbe: {}, readinessProbe: {}, startupProbe: {}, lifecycle: {}}
  - containers: [{<<: *app, resources: {claims: [{name: gpu}]}}]
    initContainers: [{<<: *init, resources: {claims: [{name: gpu}]}}]
    resourceClaims: [{}]
  - {containers: [{<<: *app, env: [{}]}], initContainers: [{<<: *init, env: [{}]}]}
  - {containers: [{<<: *app, env: [&reading {name: SOURCE, valueFrom: {}}]}], initContainers: [{<<: *init, env: [*reading]}]}
  - containers: [{<<: *app, env: &from-file [{name: SOURCE, valueFrom: {fileKeyRef: {}}}]}]
    initContainers: [{<<: *init, env: *from-file}]
    volumes: [{name: files, emptyDir: {}}]
  - {containers: [*app], hostUsers: false}
  - {containers: [*app], dnsPolicy: ClusterFirst}
  - {containers: [*app], dnsPolicy: None, dnsConfig: {nameservers: [127.0.0.53]}}
  - {containers: [{<<: *app, ports: [{containerPort: 8080}]}], hostNetwork: true}
  Container: [*app]
  ContainerRestartRule: [{exitCodes: {values: [3]}}]
  EnvVar: [{name: MODE, value: fast}, {name: SOURCE, valueFrom: {}}]
  EnvVarSource: [{configMapKeyRef: {}}, {secretKeyRef: {}}, {fieldRef: {}}, {resourceFieldRef: {}}]
  ConfigMapKeySelector: &optional [{name: alpha, optional: true}]
  SecretKeySelector: *optional
  ConfigMapEnvSource: *optional
  SecretEnvSource: *optional
  ConfigMapVolumeSource: *optional
  ConfigMapProjection: *optional
  SecretProjection: *optional
  SecretVolumeSource: [{secretName: alpha}]
  LocalObjectReference: [{name: alpha}, {name: beta}]
  SecretReference: [{name: alpha, namespace: default}]
  ObjectReference: [{name: alpha, namespace: default}]
  ResourceFieldSelector: [{containerName: app}]
  EnvFromSource: [{configMapRef: {}}, {secretRef: {}}]
  Probe: [{httpGet: {}}, {exec: {}}, {tcpSocket: {}}, {grpc: {}}]
  Lifecycle: [{preStop: {}}]
  LifecycleHandler: [{exec: {}}, {httpGet: {}}, {sleep: {}}, {tcpSocket: {}}]
  ExecAction: [{command: [/bin/check]}]
  ResourceRequirements: [{requests: {cpu: 100m}}, {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 500m, memory: 1Gi}}]
  SecurityContext: [{runAsUser: 1000}, {allowPrivilegeEscalation: false}, {privileged: true}]
  PodSecurityContext: [{runAsUser: 1000}]
  SeccompProfile: &profiles [{type: RuntimeDefault}, {type: Localhost, localhostProfile: audit}]
  AppArmorProfile: *profiles
  VolumeMount: [{name: files, mountPath: /files}, {name: files, mountPath: /config, subPath: a}, {name: files, mountPath: /ro, readOnly: true, recursiveReadOnly: Enabled}]
  VolumeDevice: [{name: disk, devicePath: /dev/disk}]
  PodDNSConfigOption: [{name: ndots}]
  HostAlias: [{hostnames: [app.localhost]}]
  PodResourceClaim: [{name: gpu, resourceClaimName: alpha}, {name: gpu, resourceClaimTemplateName: alpha}]
  Toleration: &tolerations
  - {key: dedicated, operator: Equal, value: web, effect: NoSchedule}
  - {key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
  TopologySpreadConstraint: [{labelSelector: {}}]
  PodAffinityTerm: [{labelSelector: {}}]
  LabelSelector: [{matchLabels: {tier: web}}, {matchExpressions: [{}]}]
  LabelSelectorRequirement: &requirements [{key: zone, operator: NotIn, values: [a]}, {key: spot, operator: DoesNotExist}]
  NodeSelectorRequirement: *requirements
  NodeSelectorTerm: [{matchExpressions: [{}]}, {matchFields: [{key: metadata.name, operator: In, values: [a]}]}]
  Volume: [{name: extra}, {name: extra, emptyDir: {}}, {name: extra, configMap: {}}, {name: extra, secret: {}}]
  DownwardAPIVolumeFile: [{path: labels, fieldRef: {}}, {path: cpu, resourceFieldRef: {}}]
  KeyToPath: [{path: a.conf}]
  ProjectedVolumeSource: [{sources: [{}]}]
  VolumeProjection: [{configMap: {}}, {secret: {}}, {downwardAPI: {}}, {serviceAccountToken: {}}, {clusterTrustBundle: {}}, {podCertificate: {}}]
  ServiceAccountTokenProjection: [{path: token}]
  ClusterTrustBundleProjection: [{path: ca.pem, name: alpha}, {path: ca.pem, signerName: example.com/signer, labelSelector: {}}]
  PodCertificateProjection: [{credentialBundlePath: both.pem}, {keyPath: key.pem, certificateChainPath: chain.pem}]
  FileKeySelector: [{volumeName: files, path: app.env}]
  ImageVolumeSource: [{reference: "localhost/data:1"}]
  EphemeralVolumeSource: [{volumeClaimTemplate: {}}]
  FCVolumeSource: [{targetWWNs: [500a0982991b8dc5], lun: 1}, {wwids: [3600508b400105e21]}]
  FlockerVolumeSource: [{datasetName: alpha}, {datasetUUID: alpha}]
  ISCSIVolumeSource: &iscsi [{lun: 1}, {lun: 1, chapAuthDiscovery: true, chapAuthSession: true, secretRef: {}}]
  ISCSIPersistentVolumeSource: *iscsi
  ScaleIOVolumeSource: &named [{volumeName: alpha}]
  ScaleIOPersistentVolumeSource: *named
  StorageOSVolumeSource: *named
  StorageOSPersistentVolumeSource: *named
  PersistentVolumeClaim: [{spec: {}}]
  PersistentVolumeClaimSpec: [{accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}]
  PersistentVolume: [{spec: {}}]
  PersistentVolumeSpec:
  - {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, csi: {}}
  - {accessModes: &once [ReadWriteOnce], capacity: &small {storage: 1Mi}, local: {}, nodeAffinity: {required: {}}}
  - {accessModes: *once, capacity: *small, awsElasticBlockStore: {}}
  - {accessModes: *once, capacity: *small, azureDisk: {}}
  - {accessModes: *once, capacity: *small, azureFile: {}}
  - {accessModes: *once, capacity: *small, cephfs: {}}
  - {accessModes: *once, capacity: *small, cinder: {}}
  - {accessModes: *once, capacity: *small, fc: {}}
  - {accessModes: *once, capacity: *small, flexVolume: {}}
  - {accessModes: *once, capacity: *small, flocker: {}}
  - {accessModes: *once, capacity: *small, gcePersistentDisk: {}}
  - {accessModes: *once, capacity: *small, glusterfs: {}}
  - {accessModes: *once, capacity: *small, hostPath: {}}
  - {accessModes: *once, capacity: *small, iscsi: {}}
  - {accessModes: *once, capacity: *small, nfs: {}}
  - {accessModes: *once, capacity: *small, photonPersistentDisk: {}}
  - {accessModes: *once, capacity: *small, portworxVolume: {}}
  - {accessModes: *once, capacity: *small, quobyte: {}}
  - {accessModes: *once, capacity: *small, rbd: {}}
  - {accessModes: *once, capacity: *small, scaleIO: {}}
  - {accessModes: *once, capacity: *small, storageos: {}}
  - {accessModes: *once, capacity: *small, vsphereVolume: {}}
  Service: [{spec: {}}]
  ServiceSpec:
  - &service {type: ClusterIP, selector: *labels, ports: [{name: http, port: 80}]}
  - {<<: *service, clusterIP: ADDRESS1}
  - {<<: *service, clusterIP: ADDRESS1, clusterIPs: [ADDRESS1]}
  - {<<: *service, type: NodePort, externalTrafficPolicy: Local, ports: [{name: http, port: 80, nodePort: PORT1}]}
  - {<<: *service, type: LoadBalancer, allocateLoadBalancerNodePorts: true, loadBalancerIP: 127.0.0.2, loadBalancerSourceRanges: [127.0.0.0/8]}
  - {<<: *service, type: LoadBalancer, loadBalancerClass: example.com/balancer}
  - {<<: *service, type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: PORT1}
  - {<<: *service, sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}}
  - {<<: *service, clusterIP: None}
  - {type: ExternalName, externalName: app.localhost}
  ServicePort: [{name: http, port: 80}, {name: https, port: 443}]
  EndpointSubset: [{addresses: [{}], ports: [{}]}]
  EndpointSlice: [{addressType: FQDN, endpoints: [{}]}]
  EndpointPort: [{port: 80}]
  Secret: [{data: {key: YQ==}}]
  ConfigMap: [{data: {mode: fast}}]
  ResourceQuota: [{spec: {hard: {pods: "10"}}}]
  ScopeSelector: [{matchExpressions: [{}]}]
  ScopedResourceSelectorRequirement: [{scopeName: PriorityClass, operator: In, values: [high]}, {scopeName: Terminating, operator: Exists}]
  LimitRange: [{spec: {}}]
  LimitRangeItem: [{type: Container}, {type: Container, min: {cpu: 10m}, max: {cpu: "2"}}, {type: PersistentVolumeClaim, max: {storage: 5Gi}}]
  HorizontalPodAutoscaler: [{spec: {}}]
  CrossVersionObjectReference: [{apiVersion: apps/v1, kind: Deployment, name: absent}]
  MetricSpec:
  - {type: Resource, resource: {name: cpu, target: &busy {type: Utilization, averageUtilization: 60}}}
  - {type: ContainerResource, containerResource: {name: cpu, target: *busy}}
  - {type: Pods, pods: {target: {type: AverageValue, averageValue: "10"}}}
  - {type: Object, object: {target: {type: Value, value: "10"}}}
  - {type: External, external: {target: {type: Value, value: "10"}}}
  PodDisruptionBudget: [{spec: {}}]
  PodDisruptionBudgetSpec: [{selector: {}, minAvailable: 1}, {selector: {}, maxUnavailable: 1}]
  Ingress: [{spec: {}}]
  IngressSpec: [{rules: [{}]}, {defaultBackend: {}}]
  IngressRule: [{host: app.localhost, http: {}}]
  HTTPIngressPath: [{path: /, pathType: Prefix}]
  IngressBackend: [{service: {port: {}}}, {resource: {apiGroup: example.com, kind: Bucket}}]
  ServiceBackendPort: [{number: 80}, {name: http}]
  IngressClass: [{spec: {controller: example.com/ingress}}]
  IngressClassParametersReference: [{scope: Cluster}, {scope: Namespace, namespace: default}]
  NetworkPolicy: [{spec: {podSelector: {}}}]
  NetworkPolicyPort: [{port: 80}, {port: 80, endPort: 90}]
  NetworkPolicyPeer: [{podSelector: {}}, {namespaceSelector: {}}, {ipBlock: {}}]
  ServiceCIDR: [{spec: {cidrs: [127.97.0.0/24]}}]
  PolicyRule: [{apiGroups: [""], resources: [pods], verbs: [get]}, {nonResourceURLs: [/healthz], verbs: [get]}]
  AggregationRule: [{clusterRoleSelectors: [{}]}]
  RoleRef: [{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: alpha}]
  RoleBinding: &bindings
  - subjects: [{kind: ServiceAccount, name: alpha, namespace: default}]
  - subjects: [{kind: User, name: alpha, apiGroup: rbac.authorization.k8s.io}]
  ClusterRoleBinding: *bindings
  TopologySelectorTerm: [{matchLabelExpressions: [{}]}]
  VolumeAttributesClass: [{parameters: {iops: "500"}}]
  DeviceSelector: [{cel: {}}]
  DeviceClassConfiguration: [{opaque: {}}]
  DeviceClaimConfiguration: [{opaque: {}}]
  ResourceClaimSpec: [{devices: {requests: [{}]}}]
  DeviceRequest: [{name: alpha, exactly: {}}, {name: alpha, firstAvailable: [{}]}]
  DeviceConstraint: [{matchAttribute: example.com/numa}]
  DeviceToleration: *tolerations
  FlowSchema: [{spec: {}}]
  PolicyRulesWithSubjects: [{subjects: [{kind: User, user: {}}], resourceRules: [{}]}, {subjects: [{kind: Group, group: {}}], nonResourceRules: [{}]}, {subjects: [{kind: ServiceAccount, serviceAccount: {}}], resourceRules: [{}]}]
  ResourcePolicyRule: [{namespaces: [default]}, {clusterScope: true}]
  PriorityLevelConfiguration: [{spec: {}}]
  PriorityLevelConfigurationSpec: [{type: Limited, limited: {limitResponse: {}}}, {type: Exempt, exempt: {}}]
  LimitResponse: [{type: Reject}, {type: Queue, queuing: {queues: 16, handSize: 4}}]
  ValidatingWebhookConfiguration: [{webhooks: [{}]}]
  MutatingWebhookConfiguration: [{webhooks: [{}]}]
  ValidatingWebhook: &webhooks [{name: a.example.com, sideEffects: None}, {name: b.example.com, sideEffects: None}]
  MutatingWebhook: *webhooks
  WebhookClientConfig: [{url: "https://127.0.0.1:1/check"}, {service: {}}]
  ServiceReference: [{name: absent, namespace: default}]
  RuleWithOperations: &rules [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
  NamedRuleWithOperations: *rules
  MatchResources: [{resourceRules: [{}]}]
  ValidatingAdmissionPolicy: [{spec: {matchConstraints: {}, validations: [{}]}}]
  ParamKind: [{apiVersion: v1, kind: ConfigMap}]
  ValidatingAdmissionPolicyBinding: [{spec: {policyName: absent, validationActions: [Deny]}}]
  ParamRef: [{name: alpha, parameterNotFoundAction: Deny}, {selector: {}, parameterNotFoundAction: Allow}]
  APIService: [{metadata: {name: v1.NAME.example.com}, spec: {group: NAME.example.com, version: v1, service: {}}}]
  CustomResourceDefinition: [{metadata: {name: widgets.NAME.example.com}}]
  CustomResourceDefinitionSpec: [{group: NAME.example.com}]
  CustomResourceDefinitionNames: [{kind: Widget, plural: widgets}]
  CustomResourceConversion: [{strategy: None}, {strategy: Webhook, webhook: {clientConfig: {}}}]
  CustomResourceDefinitionVersion:
  - &version {name: v1, storage: true, served: false, schema: {openAPIV3Schema: {}}}
  - {<<: *version, deprecated: true, deprecationWarning: Use v2.}
  - {<<: *version, name: v2}
  JSONSchemaProps:
  - {type: object, properties: {spec: {type: object, properties: {color: {type: string}}}}}
  - {type: string, format: date, pattern: "^2", minLength: 1, maxLength: 20}
  - {type: string, enum: [red, blue], default: red}
  - {type: integer, minimum: 1, maximum: 9, multipleOf: 1}
  - {type: array, items: {type: string}, minItems: 1, maxItems: 9, x-kubernetes-list-type: atomic}
  - type: array
    items: {type: object, required: [name], properties: {name: {type: string}}}
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
  - {type: object, additionalProperties: {type: string}}
  - {x-kubernetes-int-or-string: true}

# Values for a field, by `Type.field`, by the field's name, or by the name of its type.
values:
  IntOrString: [1, 25%, 2]
  Quantity: ["1", 2Gi, 500m]
  ResourceList: [{cpu: 200m}, {cpu: "1", memory: 128Mi}, {cpu: 0.2}, {memory: 1024Mi}, {memory: "1073741824"}, {example.com/gpu: 1}]
  RawExtension: [{mode: fast}, {mode: "", size: 0}]
  JSON: [red, blue]
  JSONSchemaPropsOrBool: [true, {type: string}]
  JSONSchemaPropsOrArray: [{type: string}]
  JSONSchemaProps.definitions: &schemas [{spec: {type: string}}, {spec: {type: integer}}]
  JSONSchemaProps.dependencies: *schemas
  JSONSchemaProps.patternProperties: *schemas
  JSONSchemaProps.properties: *schemas
  JSONSchemaProps.type: [object, string]
  JSONSchemaProps.allOf: &demands [[{required: [spec]}]]
  JSONSchemaProps.anyOf: *demands
  JSONSchemaProps.oneOf: *demands
  JSONSchemaProps.not: [{required: [other]}]
  x-kubernetes-list-type: [atomic, set, map]
  x-kubernetes-map-type: [granular, atomic]
  rule: [has(self.spec), "true"]
  ValidationRule.fieldPath: [.spec, .spec.color]
  CustomResourceColumnDefinition.type: [string, integer]
  CustomResourceColumnDefinition.format: [date, byte]
  CustomResourceDefinitionSpec.scope: [Namespaced, Cluster]
  CustomResourceDefinitionVersion.name: [v1, v2]
  CustomResourceDefinitionNames.kind: [Widget, Gadget]
  CustomResourceConversion.strategy: [None, Webhook]
  CustomResourceSubresources.status: [{}]
  listKind: [WidgetList, Widgets]
  singular: [widget, thing]
  jsonPath: [.spec.color, .metadata.name]
  specReplicasPath: [.spec.replicas, .spec.size]
  statusReplicasPath: [.status.replicas, .status.size]
  labelSelectorPath: [.status.selector, .spec.selector]
  conversionReviewVersions: &reviews [[v1], [v1, v1beta1], [v2]]
  admissionReviewVersions: *reviews
  finalizers: [[example.com/keep], [example.com/wait, example.com/keep]]
  image: ["localhost/app:1", "localhost/app:2", "localhost/app:latest", localhost/app]
  reference: ["localhost/data:1", "localhost/data:latest"]
  port: [8080, 9090]
  HTTPGetAction.port: &ports [8080, http, 9090]
  TCPSocketAction.port: *ports
  NetworkPolicyPort.port: *ports
  targetPort: *ports
  containerPort: [8080, 9090]
  hostPort: [8080, 9090]
  nodePort: [PORT1, PORT2]
  healthCheckNodePort: [PORT1, PORT2]
  endPort: [90, 9999, 70]
  clusterIP: [ADDRESS1, ADDRESS2, None]
  clusterIPs: [[ADDRESS1], [ADDRESS2]]
  ServiceSpec.ipFamilies: [[IPv4], [IPv6], [IPv4, IPv6]]
  ServiceSpec.ipFamilyPolicy: [SingleStack, PreferDualStack, RequireDualStack]
  trafficDistribution: [PreferClose, PreferSameZone]
  loadBalancerClass: [example.com/balancer, example.com/other]
  ip: &addresses [127.0.0.2, 127.0.0.3]
  hostIP: *addresses
  loadBalancerIP: *addresses
  externalIPs: &address-lists [[127.0.0.2], [127.0.0.3]]
  nameservers: *address-lists
  host: &hosts [app.localhost, web.localhost]
  externalName: *hosts
  server: *hosts
  hosts: &host-lists [[app.localhost], [web.localhost]]
  hostnames: *host-lists
  searches: *host-lists
  Endpoint.addresses: *host-lists
  targetPortal: &portals ["127.0.0.2:3260", "127.0.0.3:3260"]
  registry: *portals
  portals: &portal-lists [["127.0.0.2:3260"], ["127.0.0.3:3260"]]
  monitors: *portal-lists
  url: &urls ["https://127.0.0.1:1/a", "https://127.0.0.1:1/b", "http://127.0.0.1:1/a"]
  repository: *urls
  gateway: *urls
  diskURI: *urls
  cidr: [127.0.0.0/8, 127.1.0.0/16]
  except: [[127.1.1.0/24], [127.1.2.0/24], [127.0.0.0/8]]
  cidrs: &ranges [[127.97.0.0/24], [127.98.0.0/24]]
  loadBalancerSourceRanges: *ranges
  iqn: &names ["iqn.2001-04.com.example:a", "iqn.2001-04.com.example:b"]
  initiatorName: *names
  AzureDiskVolumeSource.kind: [Shared, Dedicated, Managed]
  path: [/data, /other]
  mountPath: [/data, /other]
  devicePath: [/dev/a, /dev/b]
  KeyToPath.path: &relative [a.conf, conf/b.conf]
  DownwardAPIVolumeFile.path: *relative
  ServiceAccountTokenProjection.path: *relative
  fieldPath: [metadata.name, metadata.namespace, spec.nodeName, "metadata.labels['app']", metadata.labels]
  ObjectFieldSelector.apiVersion: [v1, v2]
  resource: [limits.cpu, requests.memory]
  divisor: ["1", 1m, 1Mi]
  resourceName: [cpu, memory]
  ContainerResizePolicy.restartPolicy: [NotRequired, RestartContainer]
  Container.restartPolicy: [Always, Never]
  PodSpec.restartPolicy: [Always, Never, OnFailure]
  ContainerRestartRule.action: [Restart]
  ContainerRestartRuleOnExitCodes.operator: [In, NotIn]
  LabelSelectorRequirement.operator: [In, NotIn, Exists, DoesNotExist]
  successThreshold: [1, 2]
  recursiveReadOnly: [Enabled, IfPossible, Disabled]
  VolumeMount.mountPropagation: [HostToContainer, None, Bidirectional]
  seLinuxChangePolicy: [Recursive, MountOption]
  medium: [Memory, HugePages]
  PodOS.name: [linux, windows]
  Sysctl.name: [net.core.somaxconn, kernel.shm_rmid_forced]
  serviceAccount: &accounts [default, alpha]
  serviceAccountName: *accounts
  priorityClassName: [system-cluster-critical, system-node-critical]
  expirationSeconds: [3600, 7200, 60]
  maxExpirationSeconds: [3600, 7200]
  keyType: [ED25519, RSA4096]
  signerName: [example.com/signer, example.com/other]
  activeDeadlineSeconds: [3000, 6000, 2000]
  progressDeadlineSeconds: [300, 900]
  PodSpec.priority: [0, 2]
  replicas: [2, 3, 1]
  start: [1, 2, 5]
  whenDeleted: &retention [Delete, Retain]
  whenScaled: *retention
  schedule: ["0 0 1 1 *", "@yearly", "0 0 1 JAN *", "0 0 1 13 *", "0 0 1 1"]
  timeZone: [Etc/UTC, Europe/Paris]
  managedBy: [example.com/queue, example.com/other]
  succeededIndexes: [0-1, "0,2", 0-5]
  PodFailurePolicyOnExitCodesRequirement.containerName: [app, other]
  PodFailurePolicyOnPodConditionsPattern.status: ["True", "False"]
  VolumeResourceRequirements.requests: &sizes [{storage: 2Gi}, {storage: 4Gi}, {storage: 1Gi}, {storage: 2048Mi}]
  VolumeResourceRequirements.limits: *sizes
  capacity: [{storage: 2Mi}, {storage: 4Mi}, {storage: 2048Ki}]  # too small for any claim to bind
  TypedLocalObjectReference.kind: &sources [PersistentVolumeClaim, VolumeSnapshot]
  TypedObjectReference.kind: *sources
  apiGroup: [example.com, example.org]
  ConfigMap.binaryData: &encoded [{key: YQ==}, {key: Yg==}, {other: YQ==}]
  Secret.data: *encoded
  Secret.type: [Opaque, example.com/token, kubernetes.io/tls]
  caBundle: [YQ==, Yg==]
  LimitRangeItem.type: [Container, Pod, PersistentVolumeClaim]
  maxLimitRequestRatio: [{cpu: "4"}, {cpu: "2"}]
  ResourceQuotaSpec.scopes: [[NotTerminating], [Terminating], [Terminating, NotTerminating]]
  maxReplicas: [5, 10, 1]
  MetricSpec.type: [Resource, Pods]
  MetricTarget.type: [Utilization, Value, AverageValue]
  HPAScalingPolicy.type: [Pods, Percent]
  selectPolicy: [Min, Max, Disabled]
  tolerance: ["0.05", "0.2"]
  controller: [example.com/ingress, example.com/other]
  IngressClassParametersReference.scope: [Cluster, Namespace]
  scope: [Namespaced, Cluster, "*"]
  reinvocationPolicy: [IfNeeded, Never]
  verbs: [[get], [get, list], ["*"]]
  nonResourceURLs: [[/healthz], [/metrics/*]]
  RoleRef.kind: [ClusterRole, Role]
  Subject.kind: [User, Group, ServiceAccount]
  provisioner: &drivers [disk.example.com, file.example.com]
  driver: *drivers
  driverName: *drivers
  fsGroupPolicy: [File, None]
  volumeLifecycleModes: [[Persistent], [Ephemeral], [Persistent, Ephemeral]]
  nodeAllocatableUpdatePeriodSeconds: [60, 120]
  allocationMode: [ExactCount, All]
  matchAttribute: &attributes [example.com/numa, example.com/bus]
  distinctAttribute: *attributes
  extendedResourceName: [example.com/gpu, example.com/fpga]
  expression: &expressions ["true", 1 < 2]
  messageExpression: &texts ["'no'", "'never'"]
  valueExpression: *texts
  Validation.reason: [Invalid, Forbidden]
  parameterNotFoundAction: [Deny, Allow]
  FlowDistinguisherMethod.type: [ByUser, ByNamespace]
  PriorityLevelConfigurationSpec.type: [Limited, Exempt]
  LimitResponse.type: [Reject, Queue]
  queues: [16, 64, 2]
