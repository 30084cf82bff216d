version: 1.12.0
registry: quay.io/openebs
localPath: /var/openebs/local
ndm: {tag: 0.7.0, resources: {}}
