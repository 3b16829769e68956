---
# Source: show/templates/show.yaml
release: default/from-base-own
values: {}

---
# Source: show/templates/show.yaml
release: default/own
values: {"fromBase":1,"own":1,"shared":"own"}

