

---
# Source: show/templates/show.yaml
release: default/b
values: {}

