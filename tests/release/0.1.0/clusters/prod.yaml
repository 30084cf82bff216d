apiVersion: v1
items:
- apiVersion: v1
  imagePullSecrets:
  - name: registry
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:imagePullSecrets: {}
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:imagePullSecrets: {}
      manager: before-first-apply
      operation: Update
      time: "2026-12-26T08:44:08Z"
    name: default
    namespace: shop
    resourceVersion: "354"
    uid: 144fefe0-fb2f-4848-bb61-05ab97bde5b9
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    name: web
    namespace: shop
    resourceVersion: "355"
    uid: 4b1e2d1c-d7a7-4664-8038-bcf923b1f11e
- apiVersion: v1
  data:
    url: postgres://shop:made-up-for-the-demo@db/shop
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-26T08:44:05Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:url: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:44:05Z"
    name: legacy
    namespace: shop
    resourceVersion: "335"
    uid: e50abf52-9b10-4d3b-98ac-1b17831aa40d
- apiVersion: v1
  data:
    findings: "0"
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-26T08:44:05Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:findings: {}
      manager: image-scanner
      operation: Update
      time: "2026-12-26T08:44:05Z"
    name: scan-results
    namespace: shop
    resourceVersion: "336"
    uid: faf22811-3f9b-41ae-b41a-8373d0ef13ed
- apiVersion: v1
  data:
    build: "25921e05"
    country: "NO"
    greeting: '{{ .customer }}, that will be $$5'
    start.sh: |
      #!/bin/sh
      exec web --home "${HOME}" --port "${PORT:-8080}"
  kind: ConfigMap
  metadata:
    annotations:
      kustomize.toolkit.fluxcd.io/substitute: disabled
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:build: {}
          f:country: {}
          f:greeting: {}
          f:start.sh: {}
        f:metadata:
          f:annotations:
            f:kustomize.toolkit.fluxcd.io/substitute: {}
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    name: web
    namespace: shop
    resourceVersion: "356"
    uid: 558bf20e-47ea-4306-9be1-7dd124d8fe4c
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:clusterIP: {}
          f:ports:
            k:{"port":5432,"protocol":"TCP"}:
              .: {}
              f:port: {}
          f:selector: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    name: db
    namespace: shop
    resourceVersion: "357"
    uid: 898cc9ac-3db6-4053-b201-3da007bd0ac0
  spec:
    clusterIP: None
    clusterIPs:
    - None
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - port: 5432
      protocol: TCP
      targetPort: 5432
    selector:
      app: db
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:ports:
            k:{"port":80,"protocol":"TCP"}:
              .: {}
              f:name: {}
              f:nodePort: {}
              f:port: {}
              f:targetPort: {}
            k:{"port":9090,"protocol":"TCP"}:
              .: {}
              f:name: {}
              f:port: {}
          f:selector: {}
          f:type: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    name: web
    namespace: shop
    resourceVersion: "360"
    uid: 6b473a7e-f796-4ece-a937-a29fbb697afd
  spec:
    clusterIP: 127.96.132.147
    clusterIPs:
    - 127.96.132.147
    externalTrafficPolicy: Cluster
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - name: http
      nodePort: 30080
      port: 80
      protocol: TCP
      targetPort: 8080
    - name: metrics
      nodePort: 30451
      port: 9090
      protocol: TCP
      targetPort: 9090
    selector:
      app: web
    sessionAffinity: None
    type: NodePort
  status:
    loadBalancer: {}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "3"
    creationTimestamp: "2026-12-26T08:44:04Z"
    generation: 5
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:annotations:
                f:kubectl.kubernetes.io/restartedAt: {}
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"web"}:
                  .: {}
                  f:env:
                    k:{"name":"DB_PASSWORD"}:
                      .: {}
                      f:name: {}
                      f:valueFrom:
                        f:secretKeyRef: {}
                    k:{"name":"LOG_LEVEL"}:
                      .: {}
                      f:name: {}
                      f:value: {}
                  f:image: {}
                  f:name: {}
                  f:ports:
                    k:{"containerPort":8080,"protocol":"TCP"}:
                      .: {}
                      f:containerPort: {}
                  f:readinessProbe:
                    f:httpGet:
                      f:path: {}
                      f:port: {}
                  f:resources:
                    f:requests:
                      f:cpu: {}
                      f:memory: {}
                  f:volumeMounts:
                    k:{"mountPath":"/etc/web"}:
                      .: {}
                      f:mountPath: {}
                      f:name: {}
                    k:{"mountPath":"/var/cache/web"}:
                      .: {}
                      f:mountPath: {}
                      f:name: {}
              f:serviceAccountName: {}
              f:volumes:
                k:{"name":"cache"}:
                  .: {}
                  f:emptyDir: {}
                  f:name: {}
                k:{"name":"config"}:
                  .: {}
                  f:configMap:
                    f:name: {}
                  f:name: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:replicas: {}
      manager: kubectl
      operation: Update
      subresource: scale
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:replicas: {}
          f:unavailableReplicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-26T08:44:07Z"
    name: web
    namespace: shop
    resourceVersion: "363"
    uid: b7e889e0-83cd-4281-9968-2a9649b0a7e3
  spec:
    progressDeadlineSeconds: 600
    replicas: 4
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        annotations:
          kubectl.kubernetes.io/restartedAt: "2026-12-26T08:44:04Z"
        labels:
          app: web
      spec:
        containers:
        - env:
          - name: DB_PASSWORD
            valueFrom:
              secretKeyRef:
                key: password
                name: db
          - name: LOG_LEVEL
            value: info
          image: example.com/shop/web:1.4
          imagePullPolicy: IfNotPresent
          name: web
          ports:
          - containerPort: 8080
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /ready
              port: 8080
              scheme: HTTP
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            requests:
              cpu: "1"
              memory: 256Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /etc/web
            name: config
          - mountPath: /var/cache/web
            name: cache
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        serviceAccount: web
        serviceAccountName: web
        terminationGracePeriodSeconds: 30
        volumes:
        - configMap:
            defaultMode: 420
            name: web
          name: config
        - emptyDir: {}
          name: cache
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:44:04Z"
      lastUpdateTime: "2026-12-26T08:44:04Z"
      message: Deployment does not have minimum availability.
      reason: MinimumReplicasUnavailable
      status: "False"
      type: Available
    - lastTransitionTime: "2026-12-26T08:44:04Z"
      lastUpdateTime: "2026-12-26T08:44:05Z"
      message: ReplicaSet "web-5ccbcbcb64" is progressing.
      reason: ReplicaSetUpdated
      status: "True"
      type: Progressing
    observedGeneration: 5
    replicas: 5
    unavailableReplicas: 5
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{},"name":"worker","namespace":"shop"},"spec":{"replicas":3,"selector":{"matchLabels":{"app":"worker"}},"template":{"metadata":{"labels":{"app":"worker"}},"spec":{"containers":[{"image":"example.com/shop/worker:1.4","name":"worker"}]}}}}
      kustomize.toolkit.fluxcd.io/ssa: merge
    creationTimestamp: "2026-12-26T08:44:04Z"
    generation: 2
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kustomize.toolkit.fluxcd.io/ssa: {}
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"worker"}:
                  .: {}
                  f:image: {}
                  f:name: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"worker"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-26T08:44:04Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:replicas: {}
          f:unavailableReplicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-26T08:44:08Z"
    name: worker
    namespace: shop
    resourceVersion: "367"
    uid: 58d1b8a3-3c4d-49a7-8e5e-19e32ebbbe15
  spec:
    progressDeadlineSeconds: 600
    replicas: 3
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: worker
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: worker
      spec:
        containers:
        - image: example.com/shop/worker:1.4
          imagePullPolicy: IfNotPresent
          name: worker
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:44:04Z"
      lastUpdateTime: "2026-12-26T08:44:04Z"
      message: Deployment does not have minimum availability.
      reason: MinimumReplicasUnavailable
      status: "False"
      type: Available
    - lastTransitionTime: "2026-12-26T08:44:04Z"
      lastUpdateTime: "2026-12-26T08:44:04Z"
      message: ReplicaSet "worker-6bddfbc468" is progressing.
      reason: ReplicaSetUpdated
      status: "True"
      type: Progressing
    observedGeneration: 2
    replicas: 3
    unavailableReplicas: 3
    updatedReplicas: 3
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    generation: 1
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:selector: {}
          f:serviceName: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"db"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:name: {}
                  f:volumeMounts:
                    k:{"mountPath":"/data"}:
                      .: {}
                      f:mountPath: {}
                      f:name: {}
              f:volumes:
                k:{"name":"data"}:
                  .: {}
                  f:name: {}
                  f:persistentVolumeClaim:
                    f:claimName: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:collisionCount: {}
          f:currentReplicas: {}
          f:currentRevision: {}
          f:observedGeneration: {}
          f:replicas: {}
          f:updateRevision: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-26T08:44:04Z"
    name: db
    namespace: shop
    resourceVersion: "366"
    uid: f4d05681-1b5c-46df-be87-42ca8bd787c4
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
    serviceName: db
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - envFrom:
          - secretRef:
              name: db
          image: example.com/shop/db:16
          imagePullPolicy: IfNotPresent
          name: db
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /data
            name: data
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        volumes:
        - name: data
          persistentVolumeClaim:
            claimName: db
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
  status:
    availableReplicas: 0
    collisionCount: 0
    currentReplicas: 1
    currentRevision: db-59f84fc596
    observedGeneration: 1
    replicas: 1
    updateRevision: db-59f84fc596
    updatedReplicas: 1
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: autoscaling/v2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:maxReplicas: {}
          f:metrics: {}
          f:minReplicas: {}
          f:scaleTargetRef:
            f:apiVersion: {}
            f:kind: {}
            f:name: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    name: worker
    namespace: shop
    resourceVersion: "370"
    uid: 0d84be3d-0ea0-422c-9c69-fc175807220d
  spec:
    maxReplicas: 10
    metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 80
          type: Utilization
      type: Resource
    minReplicas: 2
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: worker
  status:
    currentMetrics: null
    desiredReplicas: 0
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      kustomize.toolkit.fluxcd.io/prune: disabled
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-26T08:44:04Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kustomize.toolkit.fluxcd.io/prune: {}
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              f:storage: {}
          f:storageClassName: {}
          f:volumeName: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:pv.kubernetes.io/bind-completed: {}
            f:pv.kubernetes.io/bound-by-controller: {}
        f:spec:
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T08:44:04Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-26T08:44:04Z"
    name: db
    namespace: shop
    resourceVersion: "369"
    uid: 6965e326-967e-4d4a-bd3e-162d689b69d5
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: shop
    volumeMode: Filesystem
    volumeName: shop-db
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    generation: 1
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: networking.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:egress: {}
          f:podSelector: {}
          f:policyTypes: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    name: allow-all-egress
    namespace: shop
    resourceVersion: "371"
    uid: 8605dfc6-5609-45cf-9721-f3063bec8a0a
  spec:
    egress:
    - {}
    podSelector: {}
    policyTypes:
    - Egress
kind: List
metadata:
  resourceVersion: ""
---
apiVersion: v1
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      kustomize.toolkit.fluxcd.io/prune: disabled
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kubernetes.io/metadata.name: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kustomize.toolkit.fluxcd.io/prune: {}
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:07Z"
    name: shop
    resourceVersion: "339"
    uid: 9b4e62c6-395e-4131-ab18-e219c16a44cd
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    annotations:
      kustomize.toolkit.fluxcd.io/prune: disabled
      pv.kubernetes.io/bound-by-controller: "yes"
    creationTimestamp: "2026-12-26T08:44:04Z"
    finalizers:
    - kubernetes.io/pv-protection
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kustomize.toolkit.fluxcd.io/prune: {}
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          f:accessModes: {}
          f:capacity:
            f:storage: {}
          f:claimRef:
            f:name: {}
            f:namespace: {}
          f:hostPath:
            f:path: {}
          f:storageClassName: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:pv.kubernetes.io/bound-by-controller: {}
        f:spec:
          f:claimRef:
            .: {}
            f:apiVersion: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:resourceVersion: {}
            f:uid: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-26T08:44:04Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-26T08:44:04Z"
    name: shop-db
    resourceVersion: "368"
    uid: 45c1afe5-d742-4fcd-a137-cb087cff19b7
  spec:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    claimRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: db
      namespace: shop
      resourceVersion: "256"
      uid: 6965e326-967e-4d4a-bd3e-162d689b69d5
    hostPath:
      path: /srv/shop-db
      type: ""
    persistentVolumeReclaimPolicy: Retain
    storageClassName: shop
    volumeMode: Filesystem
  status:
    lastPhaseTransitionTime: "2026-12-26T08:44:04Z"
    phase: Bound
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: rbac.authorization.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:rules: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:07Z"
    name: shop:node-reader
    resourceVersion: "340"
    uid: 9b464974-d195-42b6-9209-6b0742acc1f2
  rules:
  - apiGroups:
    - ""
    resources:
    - nodes
    verbs:
    - get
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    creationTimestamp: "2026-12-26T08:44:04Z"
    labels:
      gitops-gen/app: shop
      kustomize.toolkit.fluxcd.io/name: prod-shop
      kustomize.toolkit.fluxcd.io/namespace: flux-system
    managedFields:
    - apiVersion: rbac.authorization.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:gitops-gen/app: {}
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:roleRef: {}
        f:subjects: {}
      manager: kustomize-controller
      operation: Apply
      time: "2026-12-26T08:44:08Z"
    name: shop:node-reader
    resourceVersion: "353"
    uid: 5179b567-8699-4401-9a87-5f66feea54ef
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: ClusterRole
    name: shop:node-reader
  subjects:
  - kind: ServiceAccount
    name: web
    namespace: shop
kind: List
metadata:
  resourceVersion: ""
