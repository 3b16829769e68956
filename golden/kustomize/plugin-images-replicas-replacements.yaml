apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 12
  template:
    spec:
      containers:
      - image: till:1-rye
        name: till
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  flour: spelt:fine
  loaves: 12
  steps:
  - web
  - prove
  - bake
