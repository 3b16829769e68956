apiVersion: v1
kind: ConfigMap
metadata:
  name: north-hours-6ct58987ht
  namespace: shop
---
apiVersion: bakery.example/v1
kind: Menu
metadata:
  name: north-today
  namespace: shop
spec:
  hours: north-hours-6ct58987ht
  recipes:
  - north-rye
  - unknown
  ref:
    name: north-rye
    namespace: shop
  refs:
  - name: north-rye
    namespace: shop
  - name: unknown
  special: north-rye
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: north-rye
  namespace: shop
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
