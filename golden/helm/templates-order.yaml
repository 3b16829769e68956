---
# Source: shop/charts/till/templates/d.yaml
log: start d.yaml
mark: ""

---
# Source: shop/templates/a.yaml
log: start d.yaml c.yaml b.yaml a.yaml
mark: "b.yaml"

---
# Source: shop/templates/b.yaml
log: start d.yaml c.yaml b.yaml
mark: "c.yaml"

---
# Source: shop/templates/deep/c.yaml
log: start d.yaml c.yaml
mark: ""
