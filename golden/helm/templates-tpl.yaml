---
# Source: shop/templates/a.yaml
text: |
  rel-outer plain [] 55
  inner inner outer
  outer
  0 10 2 [] []
  0 false []
