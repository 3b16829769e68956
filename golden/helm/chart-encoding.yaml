---
# Source: shop/templates/a.yaml
town: Köln
