---
# Source: show/templates/show.yaml
release: default/b
values: {"file":1,"inline":2,"own":3}

---
# Source: show/templates/show.yaml
release: default/a
values: {}

---
# Source: show/templates/show.yaml
release: default/top
values: {}

