# names
--- {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"eu-web-1","namespace":"front"},"spec":{"replicas":3,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"web:1","name":"web"},{"image":"proxy:1","name":"proxy"},{"image":"tool:1","name":"tool"}]}}}}
# names-unedited
--- {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"own-web-own","namespace":"shop"},"spec":{"replicas":9,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"web:1","name":"web"},{"image":"proxy:1","name":"proxy"},{"image":"tool:1","name":"tool"}]}}}}
