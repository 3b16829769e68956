apiVersion: v1
kind: Thing
metadata:
  annotations:
    a: "1.1"
    b: "16"
    config.kubernetes.io/origin: |
      path: object.yaml
  name: a
spec: 1
