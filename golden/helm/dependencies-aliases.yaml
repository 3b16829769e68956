---
# Source: shop/charts/back/templates/a.yaml
name: back

---
# Source: shop/charts/extra/templates/a.yaml
name: extra

---
# Source: shop/charts/front/templates/a.yaml
name: front

---
# Source: shop/charts/oven/templates/a.yaml
name: oven

---
# Source: shop/templates/a.yaml
values: {"back":{"global":{},"own":"till"},"extra":{"global":{},"own":"extra"},"front":{"global":{},"own":"changed"},"oven":{"global":{},"own":"oven"}}
dependencies: [{"Alias":"front","Condition":"","Enabled":true,"ImportValues":[],"Name":"front","Repository":"","Tags":[],"Version":"^1"},{"Alias":"back","Condition":"","Enabled":true,"ImportValues":[],"Name":"back","Repository":"file://../till","Tags":[],"Version":"*"},{"Alias":"stove","Condition":"","Enabled":true,"ImportValues":[],"Name":"stove","Repository":"","Tags":[],"Version":"2.x"}]
subcharts: back=till,false extra=extra,false front=changed,false oven=oven,false
