apiVersion: v1
data:
  hours.txt: |
    7 to 18
kind: ConfigMap
metadata:
  name: hours-kkmhm6cbk7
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
      - image: till:1
        name: till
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
