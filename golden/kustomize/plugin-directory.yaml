apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: patched-rye
spec:
  flour: rye
  from: root
  steps:
  - mix
  - prove
  - bake
