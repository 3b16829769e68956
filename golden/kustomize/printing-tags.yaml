apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  binary: hi
  bool: true
  boolString: "true"
  custom: rye
  customNumber: "12"
  float: 3
  int: 12
  list:
  - a
  map:
    a: 1
  none: null
  string: "12"
