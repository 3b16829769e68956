apiVersion: bakery.example/v1
firstName: 1
firstNamespace: 1
kind: Recipe
metadata:
  name: b-a-rye
  namespace: two
mixed: 1
presentName: 1
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
