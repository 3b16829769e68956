apiVersion: v1
data: {}
kind: ConfigMap
metadata:
  name: emptied-s-42745tchd9
---
apiVersion: v1
data:
  a: b
  count: 3
kind: ConfigMap
metadata:
  name: json-s-59t5d7mc4m
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: merged-s-4h2mbtbbt6
---
apiVersion: v1
data:
  a: Yg==
kind: Secret
metadata:
  name: safe-s-m8htbh9bm6
stringData:
  c: d
type: Opaque
