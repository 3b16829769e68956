# namespaces
--- {"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"name":"reader"}}
--- {"apiVersion":"v1","data":{"from":"last"},"kind":"ConfigMap","metadata":{"name":"twice","namespace":"shop"}}
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"bare","namespace":"shop"}}
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"placed","namespace":"other"}}
