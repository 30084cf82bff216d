# Kabanero for two teams, one of them a release behind.
extends: ../_base
applier: {type: argocd, prune: true}
apps:
  kabanero:
    template: kabanero
    values: {landingHost: kabanero.apps.example.com}
    instances:
      team-a:
        targetNamespaces: [a-dev, a-prod]
      team-b:
        values: {version: 0.9.1}
