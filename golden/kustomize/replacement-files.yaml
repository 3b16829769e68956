apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 7
  template:
    spec:
      containers:
      - image: till:1
        name: till
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: web
spec:
  flour: "7"
  steps:
  - mix
  - prove
  - bake
