# OpenEBS, where the API server was there already under a name of its own. The other parts are installed.
extends: ../_base
apps:
  storage:
    template: openebs
    namespace: openebs
    values: {version: 2.12.0}
    patches: [patches/ndm-memory.yaml]
