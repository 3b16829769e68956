apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
