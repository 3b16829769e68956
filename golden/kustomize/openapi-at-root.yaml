apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - image: scale:1
        name: scale
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: deck
spec:
  trays:
  - load: scones
    slot: low
  - load: rye
    slot: top
