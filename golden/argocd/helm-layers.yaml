# layers
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"a\":1,\"b\":1,\"big\":1000000,\"braces\":[\"a\",\"b\"],\"commas\":\"a,b,c\",\"dotted.key\":\"\",\"inline\":\"object\",\"layer\":\"b\",\"list\":[{\"a\":1},{\"a\":true}],\"order\":\"7\",\"text\":\"Hello, \\\"all\\\"\\n\",\"twice\":2}"},"kind":"ConfigMap","metadata":{"name":"layers","namespace":"shop"}}
# string-values
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"answer\":false,\"inline\":\"string\",\"kept\":\"chart\",\"layer\":\"chart\",\"variable\":\"$ARGOCD_APP_NAME\"}"},"kind":"ConfigMap","metadata":{"name":"string-values","namespace":"shop"}}
