apiVersion: v1
kind: PersistentVolume
metadata:
  name: shop-db
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    name: db
    namespace: shop
  hostPath:
    path: /srv/shop-db
  storageClassName: shop
