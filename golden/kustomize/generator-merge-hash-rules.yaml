apiVersion: v1
data:
  a: "1"
  b: "2"
kind: ConfigMap
metadata:
  name: base-off
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: empty-6ct58987ht
---
apiVersion: v1
data:
  a: "1"
  b: "2"
kind: ConfigMap
metadata:
  name: overlay-off
---
apiVersion: v1
data:
  b: "2"
  bool: "true"
  none: ""
  number: "1"
kind: ConfigMap
metadata:
  labels:
    count: "1"
  name: plain
