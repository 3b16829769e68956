apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  "": empty key
  "7": digit
  a/b~c~1: escaped
  copied:
  - mix
  - prove
  - weigh
  - bake
  - cool
  - give
  grain: spelt
  missing: added
  steps:
  - weigh
  - mix
  - prove
  - bake
  - cool
  - slice
  - sell
