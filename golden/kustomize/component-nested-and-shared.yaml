apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye-inner-outer
  namespace: north
spec:
  title: rye-inner-outer
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
  namespace: south
spec:
  title: rye-inner-outer
