apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: db
  namespace: shop
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: shop
  volumeName: shop-db
