apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - image: printer:1
        name: printer
      - image: scale:1
        name: scale
      - image: till:1
        name: till
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: deck
spec:
  trays:
  - load: tarts
    slot: middle
  - load: scones
    slot: low
