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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - image: register:2
        name: till
---
apiVersion: v1
data:
  CLOSE: "18"
  OPEN: "7"
kind: ConfigMap
metadata:
  name: hours-fhf58cdtm8
---
apiVersion: v1
data:
  OPEN: Nw==
kind: Secret
metadata:
  name: safe-466dd7227m
type: Opaque
