---
# Source: show/templates/show.yaml
release: default/web
values: {"greeting":"hello first","name":"first","size":0}

