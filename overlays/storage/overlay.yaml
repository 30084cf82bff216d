# OpenEBS, where a Helm chart had installed the API server and nothing else.
extends: ../_base
apps:
  storage:
    template: openebs
    namespace: openebs
    values: {version: 2.12.0}
    patches: [patches/ndm-memory.yaml]
