apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    bakery.example/by: baker
    count: "3"
  name: none
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: removed
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    b: new
  name: replaced
