apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: cellar-north
parameters:
  secretName: tls-north
---
apiVersion: v1
kind: Secret
metadata:
  name: tls-north
---
apiVersion: v1
kind: Service
metadata:
  name: web-north
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: bin-north
spec:
  storageClassName: cellar-north
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: flour-north
spec:
  storageClassName: cellar-north
  volumeName: bin-north
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-north
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fresh-north
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fresh-north
spec:
  policyName: fresh-north
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: other-kind-north
spec:
  scaleTargetRef:
    kind: Oven
    name: web-north
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web-north
spec:
  scaleTargetRef:
    kind: Deployment
    name: web-north
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    nginx.ingress.kubernetes.io/auth-secret: tls-north
  name: web-north
spec:
  defaultBackend:
    service:
      name: web-north
  ingressClassName: front
  rules:
  - http:
      paths:
      - backend:
          service:
            name: web-north
      - backend:
          serviceName: web-north
  tls:
  - secretName: tls-north
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: front-north
