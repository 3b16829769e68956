apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: baker
rules: []
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: prices
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: prices
  namespace: shop
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: hours
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: north-rye
  namespace: shop
spec:
  byFirstName: true
  byPresentName: true
  flour: rye
  steps:
  - mix
  - prove
  - bake
