apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: generator.yaml
      configuredBy:
        apiVersion: builtin
        kind: ConfigMapGenerator
        name: from-file
        namespace: shop
  name: from-file-6ct58987ht
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: ../extra/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: ConfigMapGenerator
  name: extra-6ct58987ht
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: ../base/kustomization.yml
      configuredBy:
        apiVersion: builtin
        kind: ConfigMapGenerator
  name: hours-6ct58987ht
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: ConfigMapGenerator
        name: inline
  name: inline-6ct58987ht
---
apiVersion: v1
data:
  a: "1"
  b: "2"
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: ../base/kustomization.yml
      configuredBy:
        apiVersion: builtin
        kind: ConfigMapGenerator
  name: merged-7gdc49gk6d
---
apiVersion: v1
data: {}
kind: Secret
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: SecretGenerator
  name: safe-46f8b28mk5
type: Opaque
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/origin: |
      path: sub/web.yaml
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - image: till:1
        name: till
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  annotations:
    config.kubernetes.io/origin: |
      path: ../extra/oven.yaml
  name: deck
spec:
  trays:
  - load: rye
    slot: top
  - load: buns
    slot: low
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  annotations:
    config.kubernetes.io/origin: |
      path: ../base/rye.yaml
  name: rye
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
