apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  after: a.b.spelt
  before: spelt.a.b
  created: .spelt
  empty: spelt
  first: spelt:b
  middle: a::spelt::c
  source: mill/spelt/fine
  whole: spelt
