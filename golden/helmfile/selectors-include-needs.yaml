---
# Source: show/templates/show.yaml
release: default/db
values: {}

---
# Source: show/templates/show.yaml
release: default/api
values: {}

---
# Source: show/templates/show.yaml
release: default/shop
values: {}

