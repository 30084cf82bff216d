apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
data:
  build: "25921e05"
  country: "NO"
  greeting: '{{ .customer }}, that will be $$5'
  start.sh: |
    #!/bin/sh
    exec web --home "${HOME}" --port "${PORT:-8080}"
