# several
--- {"apiVersion":"v1","data":{"from":"later"},"kind":"ConfigMap","metadata":{"name":"both","namespace":"shop"}}
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"b\":1,\"kept\":\"chart\",\"layer\":\"a\",\"text\":\"layer: a\\n\"}"},"kind":"ConfigMap","metadata":{"name":"several","namespace":"shop"}}
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"extra","namespace":"shop"}}
