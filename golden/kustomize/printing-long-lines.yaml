apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  a key with spaces is never folded however far past the eightieth column it happens to run on: a
    b
  at80: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx a
    b
  at81: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
    a b
  double: "Fold\tthe dough over itself four times, turn the bowl, rest it for half
    an hour and fold it again"
  doubleRun: "Fold\tthe dough over itself four times, turn the bowl, rest it for half
    \  an hour"
  nested:
  - - Fold the dough over itself four times, turn the bowl, rest it for half an hour
      and fold it again
  - step: Fold the dough over itself four times, turn the bowl, rest it for half an
      hour and fold it again
  plain: Fold the dough over itself four times, turn the bowl, rest it for half an
    hour and fold it again until it holds its shape and springs back slowly when pressed
    with a floured finger
  plainRun: Fold the dough over itself four times, turn the bowl, rest it for half   an
    hour or so
  single: 'Note: fold the dough over itself four times, turn the bowl, rest it for
    half an hour and don''t hurry'
  wide: Замесите тесто, накройте полотенцем и оставьте в тёплом месте на два часа,
    затем обомните его
