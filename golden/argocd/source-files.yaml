# overridden
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"a\":1,\"c\":2,\"kept\":\"chart\",\"layer\":\"shared\"}"},"kind":"ConfigMap","metadata":{"name":"own","namespace":"shop"}}
# retooled
--- {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","namespace":"shop"},"spec":{"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"web:1","name":"web"},{"image":"proxy:1","name":"proxy"},{"image":"tool:1","name":"tool"}]}}}}
