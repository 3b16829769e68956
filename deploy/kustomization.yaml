# Runs `drench-apply reconcile` in a cluster. docs/reference/reconcile.md says what to set.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: drench
resources:
- access.yaml
- deployment.yaml
images:
- name: drench-apply
  newName: registry.example/drench-apply
  newTag: 0.1.0
configMapGenerator:
- name: drench-apply
  literals:
  - SOURCE=oci://registry.example/shop:prod
- name: drench-kubeconfig
  files:
  - kubeconfig
