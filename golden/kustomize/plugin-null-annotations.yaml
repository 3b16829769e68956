apiVersion: v1
kind: Thing
metadata:
  name: absent
---
apiVersion: v1
kind: Thing
metadata:
  annotations:
    a: b
  labels:
    a: b
  name: empty
spec:
  notes:
    a: b
---
apiVersion: v1
kind: Thing
metadata:
  annotations:
    a: b
  labels: null
  name: nil
spec:
  notes: null
