---
# Source: shop/templates/a.yaml
text: |
  FTFFTFTFTFF
  zero one true false 
  cc rel
  023 none
  aa
  B=22 a10=33 a2=44 b=11 0x1y
  2133
  1b []
  a int64 int64 
  5 5 7 rel
  0 a 2 3 3 []
