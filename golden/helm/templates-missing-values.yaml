---
# Source: shop/templates/a.yaml
text: |
  [] [] [] [] []
  <nil> <nil> invalid <nil>
  false [] none
  empty [1][]
  true false true false true
  [] [] []
