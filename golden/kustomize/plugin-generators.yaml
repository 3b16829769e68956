apiVersion: v1
data:
  close: "18"
  open: "7"
kind: ConfigMap
metadata:
  labels:
    from: options
  name: hours-hk2cgtk245
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  labels:
    c: d
  name: inline
---
apiVersion: v1
data:
  rye: "3"
kind: ConfigMap
metadata:
  name: more-prices-gfd6tt7c94
---
apiVersion: v1
data:
  hours.env: Y2xvc2U9MTgK
kind: Secret
metadata:
  name: safe-47g82796b4
  namespace: shop
type: bakery.example/key
