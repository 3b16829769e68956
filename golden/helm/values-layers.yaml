---
# Source: shop/templates/values.yaml
values: {"deep":{"a":1,"b":2},"flat":{"now":"map"},"oven":{"door":{"glass":true,"light":true},"heat":180,"racks":[3]}}
---
# Source: shop/templates/values.yaml
values: {"deep":"flat","flat":{"now":"map"},"oven":{"door":{"glass":true,"light":true},"heat":220,"racks":[3]}}
