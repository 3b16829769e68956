apiVersion: bakery.example/v1
kind: Menu
metadata:
  name: north-today
  namespace: shop
spec:
  items:
  - north-rye-loaf.shop
  notes:
    a: north-rye-loaf
  other: $(RECIPE)
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: north-rye-loaf
  namespace: shop
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
