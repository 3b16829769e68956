apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovens.bakery.example
spec:
  containers:
  - image: till
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: deck
spec:
  deep:
  - containers:
    - image: mill/rye:v2
    - image: dotted
    - image: scale:v4
    - image: register:v3
    - image: till:a+b
    ephemeralContainers:
    - image: till
    initContainers:
    - image: register:v3
  image: till
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  volumes:
  - image:
      reference: register:v3
    name: a
