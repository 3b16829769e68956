apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hours
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
