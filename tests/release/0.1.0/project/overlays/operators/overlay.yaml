version: 1
applier:
  type: argocd
repo:
  url: https://git.example.com/platform.git
  branch: main
  path: .

# labels:  # for the top-level metadata of every object
#   team: platform
# adopt:
#   include:
#   - manager: my-script
#   exclude:
#   - {kind: ConfigMap, name: "scratch-*"}
#   groups:
#   - {namespace: "monitoring-*", app: monitoring}
apps: {services: {generators: [odlm]}}
olm: {catalogs: {main: catalog}, operators: {cache: {}}}
