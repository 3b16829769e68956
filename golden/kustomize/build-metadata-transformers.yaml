apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    alpha.config.kubernetes.io/transformations: |
      - configuredIn: extra/kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: AnnotationsTransformer
      - configuredIn: kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: PatchTransformer
      - configuredIn: kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: NamespaceTransformer
      - configuredIn: kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: ImageTagTransformer
      - configuredIn: plugin.yaml
        configuredBy:
          apiVersion: builtin
          kind: SuffixTransformer
          name: late
    by: ann
  name: web
  namespace: shop
spec:
  paused: true
  replicas: 1
  template:
    metadata:
      annotations:
        by: ann
    spec:
      containers:
      - image: till:v2
        name: till
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  annotations:
    alpha.config.kubernetes.io/transformations: |
      - configuredIn: base/kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: PrefixTransformer
      - configuredIn: extra/kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: AnnotationsTransformer
      - configuredIn: kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: PatchTransformer
      - configuredIn: kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: NamespaceTransformer
      - configuredIn: kustomization.yaml
        configuredBy:
          apiVersion: builtin
          kind: ImageTagTransformer
      - configuredIn: plugin.yaml
        configuredBy:
          apiVersion: builtin
          kind: SuffixTransformer
          name: late
    by: ann
  name: north-rye-late
  namespace: shop
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
