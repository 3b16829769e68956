---
# Source: shop/charts/a/templates/a.yaml
name: a

---
# Source: shop/charts/b/templates/a.yaml
name: b

---
# Source: shop/charts/c/charts/deep/templates/a.yaml
name: deep

---
# Source: shop/charts/c/templates/a.yaml
name: c

---
# Source: shop/templates/values.yaml
values: {"a":{"global":{},"own":"a"},"b":{"global":{},"own":"b"},"broken":{"enabled":false},"c":{"deep":{"global":{},"own":"deep"},"global":{},"own":"c"}}
---
# Source: shop/charts/c/charts/deep/templates/a.yaml
name: deep

---
# Source: shop/charts/c/templates/a.yaml
name: c

---
# Source: shop/templates/values.yaml
values: {"a":{"enabled":"text"},"broken":{"enabled":false},"c":{"deep":{"global":{},"own":"deep"},"global":{},"own":"c"},"second":false,"tags":{"front":false}}
---
# Source: shop/charts/a/templates/a.yaml
name: a

---
# Source: shop/charts/b/templates/a.yaml
name: b

---
# Source: shop/charts/c/templates/a.yaml
name: c

---
# Source: shop/templates/values.yaml
values: {"a":{"enabled":true,"global":{},"own":"a"},"b":{"global":{},"own":"b"},"broken":{"enabled":false},"c":{"deep":{"enabled":false},"global":{},"own":"c"},"tags":{"back":true,"front":false}}
