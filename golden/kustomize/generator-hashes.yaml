apiVersion: v1
data:
  a: b
immutable: true
kind: ConfigMap
metadata:
  labels:
    c: d
  name: two-4h2mbtbbt6
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: empty-6ct58987ht
---
apiVersion: v1
data:
  a: "<>&\L\t\b\f\"\\"
kind: ConfigMap
metadata:
  name: escapes-7998c65t9h
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: one-4h2mbtbbt6
---
apiVersion: v1
data:
  B: x
  a2: x
  a10: x
kind: ConfigMap
metadata:
  name: order-c5d5g288ft
---
apiVersion: v1
data: {}
kind: Secret
metadata:
  name: empty-46f8b28mk5
type: Opaque
---
apiVersion: v1
data:
  a: Yg==
kind: Secret
metadata:
  name: one-k695gkmbtk
type: Opaque
---
apiVersion: v1
data:
  a: Yg==
kind: Secret
metadata:
  name: typed-gdhhb25665
type: bakery.example/key
