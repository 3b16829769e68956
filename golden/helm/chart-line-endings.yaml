---
# Source: shop/templates/a.yaml
a: "x\ny\n"
raw: "x\ny"
---
# Source: shop/templates/a.yaml
b: 1
