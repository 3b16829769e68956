apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  clip: |
    mix
    bake
  finalSpace: "mix\nbake "
  innerIndent: |
    mix
      well

    bake
  keep: |+
    mix
    bake

  leadingNewline: |2-

    mix
  leadingSpace: |2-
     mix
    bake
  list:
  - |-
    a
    b
  - |2
     a
    b
  - in: |-
      a
      b
  long: |
    Fold the dough over itself four times, turn the bowl, rest it for half an hour and fold it again
  marker: |
    mix
    ---
    # bake
  onlyNewline: |2+

  spaceBeforeNewline: "mix \nbake"
  strip: |-
    mix
    bake
  tab: "mix\n\tbake"
  zLast: |+
    ends the document

---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: spelt
