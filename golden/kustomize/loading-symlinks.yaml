apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    config.kubernetes.io/origin: |
      path: linked/web.yaml
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - image: till:1
        name: till
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  annotations:
    config.kubernetes.io/origin: |
      path: link.yaml
  name: rye
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
