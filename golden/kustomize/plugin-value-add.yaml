apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: baker
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
  namespace: north
spec:
  first: rye/a/b
  last: a/b/rye
  made:
    shop: north
  second: /a/rye/b
