---
# Source: shop/templates/a.yaml
seen: a b top second lib
file: 72c2f2db0b7f04ddfd3feadea337abc46446573e
block: dot 2

---
# Source: shop/templates/b.yaml
name: shop/templates/b.yaml
