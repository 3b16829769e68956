---
# Source: show/templates/show.yaml
release: data/db
values: {}

---
# Source: show/templates/show.yaml
release: default/shop
values: {}

