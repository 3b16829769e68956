apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/local-config: "false"
  name: kept
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/local-config: "false"
  name: kept-plain
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  flour: emmer
  steps:
  - mix
  - prove
  - bake
