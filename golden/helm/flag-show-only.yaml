---
# Source: shop/templates/hooks.yaml
kind: Service
---
# Source: shop/templates/hooks.yaml
kind: Secret
metadata:
  annotations: {helm.sh/hook: "pre-delete", helm.sh/hook-weight: "5"}
---
# Source: shop/templates/hooks.yaml
kind: Pod
metadata:
  annotations: {helm.sh/hook: "test", helm.sh/hook-weight: "0"}
---
# Source: shop/templates/hooks.yaml
kind: Pod
metadata:
  annotations: {helm.sh/hook: "test-success", helm.sh/hook-weight: "0"}
---
# Source: shop/templates/hooks.yaml
kind: Job
metadata:
  annotations: {helm.sh/hook: "pre-install, POST-upgrade", helm.sh/hook-weight: "-5"}

---
# Source: shop/templates/a.yaml
kind: ConfigMap
release: {"IsInstall":true,"IsUpgrade":false,"Name":"rel","Namespace":"default","Revision":1,"Service":"Helm"}
---
# Source: shop/templates/a.yaml
kind: ConfigMap
release: {"IsInstall":true,"IsUpgrade":false,"Name":"rel","Namespace":"default","Revision":1,"Service":"Helm"}
---
# Source: shop/charts/till/crds/a.yaml
name: till
---
# Source: shop/charts/oven/crds/a.yaml
name: oven
---
# Source: shop/crds/b.YML
