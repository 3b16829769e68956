apiVersion: v1
binaryData:
  logo.bin: /wA=
data:
  a: old
  b: new
  c: new
kind: ConfigMap
metadata:
  annotations:
    by: baker
  labels:
    from: overlay
    shop: north
  name: north-merged-m2c5md68gt
  namespace: shop
---
apiVersion: v1
data:
  c: new
kind: ConfigMap
metadata:
  annotations:
    by: baker
  labels:
    from: base
    shop: north
  name: north-replaced-gmhhddhhch
  namespace: shop
---
apiVersion: v1
data:
  c: new
kind: ConfigMap
metadata:
  name: created-gmhhddhhch
---
apiVersion: v1
data:
  c: new
kind: ConfigMap
metadata:
  name: misspelt-gmhhddhhch
---
apiVersion: v1
data:
  a: b2xk
  b: bmV3
kind: Secret
metadata:
  annotations:
    by: baker
  labels:
    from: base
    shop: north
  name: north-safe-7tc6gd9g77
  namespace: shop
type: Opaque
