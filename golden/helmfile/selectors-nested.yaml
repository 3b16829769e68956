---
# Source: show/templates/show.yaml
release: default/inherits-web
values: {}

---
# Source: show/templates/show.yaml
release: default/all-web
values: {}

---
# Source: show/templates/show.yaml
release: default/all-db
values: {}

---
# Source: show/templates/show.yaml
release: default/own-db
values: {}

