# Knative Eventing, at step 2 of its handover from `Eventing` to `KnativeEventing`.
extends: ../_base
apps:
  knative-eventing:
    template: knative-eventing
