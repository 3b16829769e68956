apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    by: ann
  labels:
    count: "1"
    shop: north
  name: a-web-b
spec:
  replicas: 1
  template:
    metadata:
      annotations:
        by: ann
    spec:
      containers:
      - image: till:1
        name: till
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  annotations:
    by: ann
  labels:
    count: "1"
    shop: north
  name: c-a-rye-c
spec:
  flour: a-rye
  made: c--c
  steps:
  - mix
  - prove
  - bake
