apiVersion: bakery.example/v1
kind: Recipe
metadata:
  labels:
    kind: bread
    shop: north
  name: rye
spec:
  again: cake
  first:
    flour: spelt
    steps:
    - mix
    - bake
  latest: cake
  second:
    flour: rye
    steps:
    - mix
    - bake
  selector:
    kind: bread
  steps:
  - mix
  - bake
  word: bread
