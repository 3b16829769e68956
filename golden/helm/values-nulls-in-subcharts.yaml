---
# Source: shop/charts/till/templates/values.yaml
values: {"drawer":{"coins":2,"notes":1},"global":{},"rate":5,"tax":7}

---
# Source: shop/templates/values.yaml
values: {"till":{"drawer":{"coins":2,"notes":1},"global":{},"rate":5,"tax":7}}
---
# Source: shop/charts/till/templates/values.yaml
values: {"drawer":{"coins":2},"global":{},"other":1,"tax":7}

---
# Source: shop/templates/values.yaml
values: {"till":{"drawer":{"coins":2},"global":{},"other":1,"tax":7}}
---
# Source: shop/charts/till/templates/values.yaml
values: {"drawer":{},"global":{}}

---
# Source: shop/templates/values.yaml
values: {"till":{"drawer":{},"global":{}}}
