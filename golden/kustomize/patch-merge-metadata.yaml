apiVersion: v1
kind: ConfigMap
metadata:
  name: all
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    a: x
  labels:
    a: x
  name: all-by-target
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    a: "null"
  labels:
    a: "null"
  name: by-target
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels: {}
  name: none
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    b: x
    count: "3"
  labels:
    b: x
    count: 3
  name: one
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    count: "3"
    fresh: "true"
  name: typed-by-target
