# A shared Subscription for two requests, and an operator pinned under OLM v1.
extends: ../_base
apps:
  services:
    generators: [odlm]
olm:
  catalogs:
    example: catalog
  operators:
    cache:
      channels: [stable]
      version: 1.x
