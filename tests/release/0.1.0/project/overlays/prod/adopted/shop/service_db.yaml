apiVersion: v1
kind: Service
metadata:
  name: db
  namespace: shop
spec:
  selector:
    app: db
  clusterIP: None
  ports:
  - port: 5432
