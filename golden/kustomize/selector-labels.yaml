apiVersion: bakery.example/v1
differs: 1
kind: Recipe
lacks: 1
metadata:
  annotations:
    bakery.example/by: ann
  name: plain
notIn: 1
---
annotated: 1
apiVersion: bakery.example/v1
both: 1
equals: 1
in: 1
kind: Recipe
light: 1
metadata:
  annotations:
    bakery.example/by: ann
  labels:
    flour: rye
    kg: 1
  name: rye
notIn: 1
---
apiVersion: bakery.example/v1
blank: 1
differs: 1
heavy: 1
in: 1
kind: Recipe
metadata:
  labels:
    flour: spelt
    kg: "10"
    seeds: ""
  name: spelt
