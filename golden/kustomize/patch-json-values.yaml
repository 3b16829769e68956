apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  flour: rye
  json:
  - 9007199254740992
  - 1.5
  - 100
  - 1.2345678901234568e+29
  - "yes"
  - "é\U0001F950"
  - a/b
  noValue: null
  steps:
  - mix
  - prove
  - bake
  yaml:
    bools:
    - true
    - false
    - true
    - "yes"
    date: "2031-1-1"
    keys:
      "1": a
      "true": b
    none: null
    numbers:
    - 493
    - 16
    - 1000
    - 1
    - 1000
    - "1:30"
    - 9007199254740992
    - 1.8446744073709552e+19
