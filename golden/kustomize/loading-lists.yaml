apiVersion: v1
kind: ConfigMap
metadata:
  name: document
---
apiVersion: bakery.example/v1
kind: PriceList
metadata:
  name: no-items
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    hex: "16"
    price: "1.5"
  name: item
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nested
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: after-nested
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  annotations:
    price: "1.50"
  name: only
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: aliased
