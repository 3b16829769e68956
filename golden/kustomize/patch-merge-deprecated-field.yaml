apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  minReadySeconds: 5
  paused: true
  replicas: 4
  template:
    spec:
      containers:
      - image: till:1
        name: till
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  flour: spelt
  steps:
  - buy
