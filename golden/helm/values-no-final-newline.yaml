---
# Source: shop/templates/values.yaml
values: {"key":"y\n","own":"x\n"}
