---
# Source: shop/templates/values.yaml
values: {"loaves":2,"other":1,"till":{"code":"ab1","global":{},"mail":"none"}}
---
# Source: shop/templates/values.yaml
values: {"loaves":"none","till":{"global":{}}}
