apiVersion: v1
kind: ConfigMap
metadata:
  name: north-hours-6ct58987ht
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: south-hours-6ct58987ht
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  volumes:
  - configMap:
      name: hours
    name: a
