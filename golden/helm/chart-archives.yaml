---
# Source: shop/charts/till/templates/a.yaml
name: shop/charts/till/templates/a.yaml

---
# Source: shop/templates/a.yaml
note: kept
