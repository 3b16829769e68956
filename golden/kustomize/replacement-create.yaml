apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    bakery.example/recipe: rye
  name: web
spec:
  a:
    list:
    - mix
    - prove
    - bake
    map:
      flour: rye
      steps:
      - mix
      - prove
      - bake
  replicas: 1
  template:
    spec:
      containers:
      - args:
        - rye
        - rye
        env:
        - name: RECIPE
          value: rye
        image: till:1
        name: till
      - env:
        - name: RECIPE
          value: rye
        image: rye
        name: scale
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
