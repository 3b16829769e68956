apiVersion: v1
kind: Namespace
metadata:
  name: drench
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drench-apply
---
# The reconciler's own needs: State, the Lease, Events, and the Secrets and accounts that `apply` names.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drench-apply
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, create, patch, delete]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, patch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drench-apply
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: drench-apply}
subjects:
- {kind: ServiceAccount, name: drench-apply, namespace: drench}
---
# What the source may do. Bind a narrower role if it needs less.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drench-apply
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
- {kind: ServiceAccount, name: drench-apply, namespace: drench}
