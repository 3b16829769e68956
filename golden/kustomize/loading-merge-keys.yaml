apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  a:
    flour: rye
    salt: 1
  b:
    flour: wheat
    water: 2
  both:
    flour: rye
    salt: 1
    water: 2
  chained:
    flour: rye
    salt: 1
    water: 2
    yeast: 3
  inList:
  - flour: rye
    salt: 5
  inline:
    sugar: 4
  ownAfter:
    flour: rye
    salt: 9
  ownBefore:
    flour: rye
    salt: 9
  quoted: {}
  quotedBlock:
    salt: 1
