---
# Source: show/templates/show.yaml
release: data/db
values: {}

---
# Source: show/templates/show.yaml
release: data/cache
values: {}

---
# Source: show/templates/show.yaml
release: default/gate
values: {}

---
# Source: show/templates/show.yaml
release: shop/api
values: {}

---
# Source: show/templates/show.yaml
release: default/cron
values: {}

---
# Source: show/templates/show.yaml
release: default/edge
values: {}

---
# Source: show/templates/show.yaml
release: shop/web
values: {}

