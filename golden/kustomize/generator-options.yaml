apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: hashed-4h2mbtbbt6
---
apiVersion: v1
immutable: true
kind: ConfigMap
metadata:
  annotations:
    by: baker
    note: "true"
  labels:
    shop: north
    tier: "1"
  name: hours
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: unhashed
---
apiVersion: v1
data:
  a: Yg==
immutable: true
kind: Secret
metadata:
  annotations:
    by: baker
  labels:
    shop: north
    tier: all
  name: safe
type: Opaque
