# Kabanero 0.9 for several teams. No operator reconciles Config and Team: this template renders what they stand for.
values:
  version: 0.9.2
  imagePrefix: kabanero
  landing: true
  # Required with `landing`. The page and the console's links must know it, so it cannot be left to the router.
  landingHost: null
  repositoryType: appsody
  createTargetNamespaces: true
  stackControllerInTargets: true
  # Laid over the spec that a Team takes from its old Kabanero object.
  settings: {}

components:
  stack-crd:
    kind: CustomResourceDefinition
    name: stacks.kabanero.io
    whenFound: leave

owner: {apiVersion: kabanero.io/v1alpha2, kind: Config, name: cluster}
instance:
  owner: {apiVersion: kabanero.io/v1alpha2, kind: Team}
  previousOwners:
  - {apiVersion: kabanero.io/v1alpha2, kind: Kabanero}
