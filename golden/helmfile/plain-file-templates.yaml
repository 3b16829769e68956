---
# Source: show/templates/show.yaml
release: ovens-default-ns/ovens-default
values: {"count":"3","filled":"ovens-default-ns 1.0","fromFile":"{{ not a template }}","raw":"{{ .Release.Name }}","set":{"ovens":3},"winner":"values"}

