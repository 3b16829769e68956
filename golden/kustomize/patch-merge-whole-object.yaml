apiVersion: v1
data:
  a: old
kind: ConfigMap
metadata:
  labels:
    shop: north
  name: replaced
