apiVersion: v1
data:
  a: Yg==
kind: Secret
metadata:
  annotations:
    by: ann
  labels:
    shop: north
  name: north-safe-k695gkmbtk
type: Opaque
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  annotations:
    by: ann
  labels:
    shop: north
  name: north-deck
spec:
  badge: north-deck
  key:
    name: north-safe-k695gkmbtk
  notes:
    by: ann
  selector:
    a: b
    shop: north
  spare:
    secret: north-safe-k695gkmbtk
