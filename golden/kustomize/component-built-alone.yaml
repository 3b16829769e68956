apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: north-rye
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
