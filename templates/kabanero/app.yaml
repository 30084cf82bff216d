# Kabanero for several teams: shared parts once, a Team each, and a stack controller in each target namespace.
values:
  version: 0.9.2
  imagePrefix: kabanero
  landingHost: kabanero.example.com
  dashboards: false
  repositoryType: appsody
  # Laid over the spec that a Team takes from its old Kabanero object.
  settings: {}

owner: {apiVersion: kabanero.io/v1alpha2, kind: Config, name: cluster}
instance:
  owner: {apiVersion: kabanero.io/v1alpha2, kind: Team}
  previousOwners:
  - {apiVersion: kabanero.io/v1alpha2, kind: Kabanero}
