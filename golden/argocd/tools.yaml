# tool-both
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"of-kustomize","namespace":"shop"}}
# tool-helm
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"of-helm","namespace":"shop"}}
# tool-zero
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"of-kustomize","namespace":"zero"}}
