apiVersion: v1
kind: ServiceAccount
metadata:
  name: north-baker
  namespace: shop
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: north-porter
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: north-bake
  namespace: shop
rules:
- resourceNames:
  - north-safe
  - other
  resources:
  - secrets
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: north-sell
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: north-bake
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: north-bake
subjects:
- kind: ServiceAccount
  name: north-baker
  namespace: shop
- kind: ServiceAccount
  name: north-porter
  namespace: shop
- kind: ServiceAccount
  name: default
  namespace: shop
- kind: ServiceAccount
  name: stranger
  namespace: mill
- kind: User
  name: north-baker
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: north-wrong-kind
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: bake
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: north-sell
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: north-sell
subjects:
- kind: ServiceAccount
  name: north-baker
  namespace: shop
- kind: ServiceAccount
  name: baker
  namespace: mill
- kind: ServiceAccount
  name: north-porter
  namespace: shop
- kind: Group
  name: default
  namespace: shop
---
apiVersion: v1
kind: Secret
metadata:
  name: north-safe
  namespace: shop
