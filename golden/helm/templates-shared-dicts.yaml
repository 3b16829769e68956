---
# Source: shop/templates/a.yaml
text: |
  map[in:map[n:1] x:1]
  2 2 1
  map[in:map[n:2]]
  2
