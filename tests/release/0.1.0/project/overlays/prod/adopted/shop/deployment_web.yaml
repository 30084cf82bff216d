apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 4
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
      annotations:
        kubectl.kubernetes.io/restartedAt: "2026-12-26T08:44:04Z"
    spec:
      serviceAccountName: web
      containers:
      - name: web
        image: example.com/shop/web:1.4
        ports:
        - containerPort: 8080
        env:
        - name: DB_PASSWORD
          valueFrom:
            secretKeyRef:
              key: password
              name: db
        - name: LOG_LEVEL
          value: info
        resources:
          requests:
            cpu: "1"
            memory: 256Mi
        readinessProbe:
          httpGet:
            path: /ready
            port: 8080
        volumeMounts:
        - name: config
          mountPath: /etc/web
        - name: cache
          mountPath: /var/cache/web
      volumes:
      - name: config
        configMap:
          name: web
      - name: cache
        emptyDir: {}
