---
# Source: shop/templates/values.yaml
values: {"oven":{"door":{"light":1},"heat":200},"racks":[null,{"a":null}],"top":1}
---
# Source: shop/templates/values.yaml
values: {"new":null,"oven":{"fan":null,"new":null},"racks":[null,{"a":null}]}
