---
# Source: show/templates/show.yaml
release: default/web
values: {"envExec":"given","exec":"got input","hook":"prepare web"}

