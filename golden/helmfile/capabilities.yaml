---
# Source: probe/templates/probe.yaml
version: v1.30.0
bakery: true

---
# Source: probe/templates/probe.yaml
version: v1.28.3
bakery: false

