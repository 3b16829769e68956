---
# Source: shop/charts/front/templates/a.yaml
name: front

---
# Source: shop/templates/a.yaml
api: v1
files: requirements.yaml
