apiVersion: v1
data:
  a: |
    x
    ---
    z
kind: ConfigMap
metadata:
  name: clip
---
apiVersion: v1
data:
  a: |+
    x

kind: ConfigMap
metadata:
  name: keep
---
apiVersion: v1
data:
  a: |+
    x


kind: ConfigMap
metadata:
  name: last
