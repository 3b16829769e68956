apiVersion: v1
data:
  after: shop.shop.x
  before: shop.x
  host: shop.shop
  path: b/a/b
kind: ConfigMap
metadata:
  name: a
---
apiVersion: v1
data:
  host: shop.shop
  path: b/x
kind: ConfigMap
metadata:
  name: b
---
apiVersion: example.com/v1
kind: Thing
metadata:
  name: c
spec:
  from:
  - ""
  - b
  to:
  - ""
  - b
