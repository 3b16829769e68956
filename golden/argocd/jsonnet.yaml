# jsonnet
--- {"apiVersion":"v1","data":{"near":"beside\n","unset":"default"},"kind":"ConfigMap","metadata":{"name":"argument1","namespace":"shop"}}
--- {"apiVersion":"v1","data":{"near":"beside\n","unset":"default"},"kind":"ConfigMap","metadata":{"name":"argument2","namespace":"shop"}}
--- {"apiVersion":"v1","data":{"owner":"jsonnet","sizes":"[1,2.5,1000000]","sum":"2001000","words":"a,d"},"kind":"ConfigMap","metadata":{"name":"one","namespace":"shop"}}
