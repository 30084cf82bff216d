# The core of Knative Eventing under its operator's object, whose kind was `Eventing` until 0.11.
values:
  version: 0.14.2
  # Adoption sets this. For a new installation, name the registry and path that have the images.
  imagePrefix: knative/eventing
  # Laid over the spec that the new owner takes from the old one.
  settings: {}

owner: {apiVersion: operator.knative.dev/v1beta1, kind: KnativeEventing}
previousOwners:
- {apiVersion: operator.knative.dev/v1alpha1, kind: Eventing}

components:
  controller:
    kind: Deployment
    name: eventing-controller
    lift: &release
      version:
      - {path: 'metadata.labels["eventing.knative.dev/release"]', pattern: '^v?(\d.*)'}
      - {path: "spec.template.spec.containers[0].image", pattern: ':v?(\d+\.\d+\.\d+)'}
      imagePrefix: {path: "spec.template.spec.containers[0].image", pattern: '^([^@]+)/'}
  webhook:
    kind: Deployment
    name: eventing-webhook
    lift: *release

upgrades:
  "0.11": "0.10"
  "0.12": "0.11"
  "0.13": ["0.11", "0.12"]
  "0.14": ["0.11", "0.12", "0.13"]
  "0.15": "0.14"
