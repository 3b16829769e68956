apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  list:
  - till:1
  - a:b:c
  - "1:30"
  - a: b
  - c: d
  map:
    image: till:1
    link: shop://bakery.example/a#b
