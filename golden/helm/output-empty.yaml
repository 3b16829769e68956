
---
# Source: shop/templates/a.yaml
kind: Job
metadata:
  annotations: {helm.sh/hook: "post-install", helm.sh/hook-weight: "0"}


