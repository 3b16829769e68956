---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: APP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: APP
data:
  LOG_LEVEL: info
  GREETING: hello from APP
---
apiVersion: v1
kind: Service
metadata:
  name: APP
spec:
  clusterIP: None
  selector: {app: APP}
  ports:
    - {name: http, port: 80, targetPort: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: APP
  labels: {app: APP}
spec:
  replicas: 2
  selector:
    matchLabels: {app: APP}
  template:
    metadata:
      labels: {app: APP}
    spec:
      serviceAccountName: APP
      containers:
        - name: app
          image: registry.example/APP:1.4.2
          args: [serve, --port=8080]
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: MODE, value: production}
          envFrom:
            - configMapRef: {name: APP}
          readinessProbe:
            httpGet: {path: /ready, port: http}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
