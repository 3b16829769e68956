---
# Source: show/templates/show.yaml
release: default/a
values: {}

---
# Source: show/templates/show.yaml
release: default/e
values: {}

