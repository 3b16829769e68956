# dependent
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"global\":{},\"kept\":\"chart\",\"layer\":\"parent\"}"},"kind":"ConfigMap","metadata":{"name":"dependent","namespace":"shop"}}
