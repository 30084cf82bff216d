# Knative Eventing from its release files, under its operator's object, whose kind was `Eventing` until 0.11.
releaseFiles: knative-eventing
values:
  # Chooses the files in releases/knative-eventing/VERSION/. Adoption sets it.
  version: null
  # Laid over the spec that the new owner takes from the old one.
  settings: {}

owner: {apiVersion: operator.knative.dev/v1beta1, kind: KnativeEventing}
previousOwners:
- {apiVersion: operator.knative.dev/v1alpha1, kind: Eventing}

# These two show which version is installed. Their images are named by digest, so a label has to tell.
components:
  controller:
    kind: Deployment
    name: eventing-controller
    lift: &release
      version:
      - {path: 'metadata.labels["eventing.knative.dev/release"]', pattern: '^v?(\d.*)'}
      - {path: 'metadata.labels["app.kubernetes.io/version"]', pattern: '^v?(\d.*)'}
  webhook:
    kind: Deployment
    name: eventing-webhook
    lift: *release

# From 0.15 on, one minor version at a time.
upgrades:
  "0.11": "0.10"
  "0.12": "0.11"
  "0.13": ["0.11", "0.12"]
  "0.14": ["0.11", "0.12", "0.13"]
  "0.15": "0.14"
  "0.16": "0.15"
  "0.17": "0.16"
  "0.18": "0.17"
  "0.19": "0.18"
  "0.20": "0.19"
  "0.21": "0.20"
  "0.22": "0.21"
  "0.23": "0.22"
  "0.24": "0.23"
  "0.25": "0.24"
  "0.26": "0.25"
  "1.0": "0.26"
  "1.1": "1.0"
  "1.2": "1.1"
  "1.3": "1.2"
  "1.4": "1.3"
  "1.5": "1.4"
  "1.6": "1.5"
  "1.7": "1.6"
  "1.8": "1.7"
  "1.9": "1.8"
  "1.10": "1.9"
  "1.11": "1.10"
  "1.12": "1.11"
  "1.13": "1.12"
  "1.14": "1.13"
  "1.15": "1.14"
  "1.16": "1.15"
  "1.17": "1.16"
  "1.18": "1.17"
  "1.19": "1.18"
  "1.20": "1.19"
  "1.21": "1.20"
  "1.22": "1.21"
  "1.23": "1.22"
