# files
--- {"apiVersion":"v1","data":{"answer":"no"},"kind":"ConfigMap","metadata":{"name":"a","namespace":"shop"}}
--- {"apiVersion":"v1","data":{"k":"last"},"kind":"ConfigMap","metadata":{"name":"repeated","namespace":"shop"}}
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"hidden","namespace":"shop"}}
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"item","namespace":"shop"}}
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"json","namespace":"shop"}}
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"linked","namespace":"shop"}}
