kind: DaemonSet
metadata:
  name: openebs-ndm
spec:
  template:
    spec:
      containers:
      - name: node-disk-manager
        resources:
          limits: {memory: 300Mi}
