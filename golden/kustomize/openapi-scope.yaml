apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: baker
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: deck
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
  namespace: shop
