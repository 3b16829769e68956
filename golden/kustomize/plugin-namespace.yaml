apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: all-bake
  namespace: all
subjects:
- kind: ServiceAccount
  name: default
  namespace: all
- kind: ServiceAccount
  name: default
  namespace: all
- kind: ServiceAccount
  name: baker
  namespace: all
- kind: User
  name: ann
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: none-bake
  namespace: none
subjects:
- kind: ServiceAccount
  name: default
- kind: ServiceAccount
  name: default
  namespace: old
- kind: ServiceAccount
  name: baker
  namespace: old
- kind: User
  name: ann
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unset-bake
  namespace: unset
subjects:
- kind: ServiceAccount
  name: default
  namespace: unset
- kind: ServiceAccount
  name: default
  namespace: old
- kind: ServiceAccount
  name: baker
  namespace: old
- kind: User
  name: ann
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: all-hours
  namespace: all
---
apiVersion: v1
data:
  home: none
kind: ConfigMap
metadata:
  name: none-hours
  namespace: none
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: unset-hours
  namespace: old
