# glob-deep
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"az\":\"z\",\"hidden\":true,\"kept\":\"chart\",\"layer\":\"m\",\"mz\":\"m\"}"},"kind":"ConfigMap","metadata":{"name":"glob-deep","namespace":"shop"}}
# glob-empty
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"az\":\"a\",\"kept\":\"chart\",\"layer\":\"a\"}"},"kind":"ConfigMap","metadata":{"name":"glob-empty","namespace":"shop"}}
# glob-flat
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"az\":\"a\",\"hidden\":true,\"kept\":\"chart\",\"layer\":\"a\",\"mz\":\"z\"}"},"kind":"ConfigMap","metadata":{"name":"glob-flat","namespace":"shop"}}
