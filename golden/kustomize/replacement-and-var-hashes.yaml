apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: north-hours-4h2mbtbbt6
---
apiVersion: v1
kind: Pod
metadata:
  name: north-web
spec:
  containers:
  - args:
    - north-hours
    - north-hours-4h2mbtbbt6
    name: till
  volumes:
  - configMap:
      name: north-hours-4h2mbtbbt6
    name: a
