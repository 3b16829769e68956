apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  clip: |
    mix the flour and water
    then bake
  indented: |
    steps:

      mix
      prove
    then bake and cool
  indentedFirst: |2
      mix
    bake cool
  indentedKeep: |+
    steps:

      mix


  indentedStrip: |-
    steps:


      mix

    bake
  keep: |+
    mix bake


  literalKeep: |+
    mix

  plain: |-
    mix and
    bake
  quoted: |-
    mix and
    bake
  strip: mix bake
