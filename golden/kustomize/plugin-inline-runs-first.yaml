apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye-inline-file
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
