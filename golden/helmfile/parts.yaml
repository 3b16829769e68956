---
# Source: show/templates/show.yaml
release: default/kept
values: {"double":4,"labels":{"a":"first","b":"second","chart":"show","name":"kept","namespace":""}}

---
# Source: show/templates/show.yaml
release: default/added
values: {}

