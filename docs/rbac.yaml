# The least that `observe`, `plan` and `adopt` need. RBAC cannot say "all but Secrets", so groups are listed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitops-gen-reader
rules:
- apiGroups: [""]
  # Add secrets only with `secrets: sops`, or for the last step of an owner's handover.
  resources: [configmaps, endpoints, limitranges, namespaces, persistentvolumeclaims, persistentvolumes, pods,
    podtemplates, replicationcontrollers, resourcequotas, serviceaccounts, services]
  verbs: [get, list]
- apiGroups: [admissionregistration.k8s.io, apiextensions.k8s.io, apiregistration.k8s.io, apps, autoscaling, batch,
    discovery.k8s.io, flowcontrol.apiserver.k8s.io, networking.k8s.io, node.k8s.io, policy, rbac.authorization.k8s.io,
    resource.k8s.io, scheduling.k8s.io, storage.k8s.io,
    # The applier's. Add the groups of your own custom kinds.
    argoproj.io, kustomize.toolkit.fluxcd.io, source.toolkit.fluxcd.io]
  resources: ["*"]
  verbs: [get, list]
