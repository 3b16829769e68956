apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: hours-4h2mbtbbt6-4h2mbtbbt6
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  volumes:
  - configMap:
      name: hours-4h2mbtbbt6-4h2mbtbbt6
    name: a
