# patches
--- {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"own-web","namespace":"shop"},"spec":{"paused":true,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"web:own","name":"web"},{"image":"web:own","name":"proxy"},{"image":"tool:1","name":"tool"}]}}}}
--- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"own-tls","namespace":"shop"}}
