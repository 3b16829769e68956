apiVersion: bakery.example/v1
bool:
  bool: true
  created: true
  plain: "true"
digits:
  created: 42
  list: "42"
  number: 42
from:
  bool: true
  digits: "42"
  map:
    a: 1
  number: 3
kind: Recipe
map:
  list:
    a: 1
  map:
    a: 1
  scalar: ""
metadata:
  annotations:
    count: "3"
  name: rye
number:
  created: 3
  float: 3
  map: 3
  plain: "3"
  quoted: "3"
