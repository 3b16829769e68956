apiVersion: v1
kind: ConfigMap
metadata:
  name: costs
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: times
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  volumes:
  - configMap:
      name: times
    name: a
  - configMap:
      name: prices
    name: b
