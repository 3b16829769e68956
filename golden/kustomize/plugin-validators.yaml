apiVersion: bakery.example/v1
kind: Recipe
metadata:
  labels:
    validated-by: ann
  name: rye
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
