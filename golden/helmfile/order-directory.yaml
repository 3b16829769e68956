---
# Source: show/templates/show.yaml
release: default/db-prod
values: {}

---
# Source: show/templates/show.yaml
release: default/web
values: {}

