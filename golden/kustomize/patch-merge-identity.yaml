apiVersion: v1
data:
  found: by former name
kind: ConfigMap
metadata:
  name: new-name
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: old-kind
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: fixed
  namespace: shop
spec:
  patched: true
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  volumes:
  - configMap:
      name: new-name
    name: a
