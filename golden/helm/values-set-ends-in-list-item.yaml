---
# Source: shop/templates/a.yaml
values: {"l":[]}
---
# Source: shop/templates/a.yaml
values: {"l":[1]}
---
# Source: shop/templates/a.yaml
values: {"l":[{"a":""}]}
---
# Source: shop/templates/a.yaml
values: {"l":[null,1]}
---
# Source: shop/templates/a.yaml
values: {"l":[[{"a":"","b":"1"}]]}
---
# Source: shop/templates/a.yaml
values: {"m":{"l":[]}}
---
# Source: shop/templates/a.yaml
values: {"l":[null,""]}
---
# Source: shop/templates/a.yaml
values: {"b":1,"l":[null,{"a":""}]}
---
# Source: shop/templates/a.yaml
values: {"l":[null,{"a":""}]}
---
# Source: shop/templates/a.yaml
values: {"l":[null,{"a":null}]}
