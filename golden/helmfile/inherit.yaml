---
# Source: show/templates/show.yaml
release: own/a
values: {"common":1,"everyone":1,"from":"own","labels":{"chart":"show","name":"a","namespace":"own","team":"ovens","tier":"own"},"strict":true}

---
# Source: show/templates/show.yaml
release: b-ns/b
values: {"everyone":1}

---
# Source: show/templates/show.yaml
release: c-ns/c
values: {"common":1,"everyone":1,"from":"common","labels":{"chart":"show","name":"c","namespace":"c-ns","team":"ovens","tier":"common"}}

