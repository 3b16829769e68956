apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: north-deck
---
apiVersion: bakery.example/v1
byPattern: hit
kind: Recipe
metadata:
  annotations:
    by: ann
  name: north-rye
notByEither: hit
---
apiVersion: bakery.example/v1
byLabel: hit
byPattern: hit
kind: Recipe
metadata:
  labels:
    dark: "1"
  name: north-rye-dark
notByAnnotation: hit
notByName: hit
