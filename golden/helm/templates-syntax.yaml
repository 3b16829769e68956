---
# Source: shop/templates/a.yaml
text: |
  a1b -3 3c de {{ }} { }} 31 2 tight 1 1
  31 15 15 3 1000 4 97 10 233 233 39
  float64 1000 0.5 1 1e-07 0.25 int -9223372036854775808 aa
  "\aAAé🍞\\\"\t" a\n"b" 2
