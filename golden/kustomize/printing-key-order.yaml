apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  letters:
    €: 1
    Z: 1
    z: 1
    Ä: 1
    é: 1
  marks:
    a-b: 1
    a.b: 1
    a/b: 1
    a_b: 1
    a~: 1
    a1: 1
    ab: 1
  mixed:
    _x: 1
    "9": 1
    "10": 1
    B: 1
    a: 1
    a-b: 1
    a2: 1
    a02: 1
    a10: 1
    aB: 1
  zeros:
    t0: 1
    t00: 1
    t1: 1
    t01: 1
    t001: 1
    t11: 1
    t19: 1
    t100: 1
    t101: 1
    t1000: 1
