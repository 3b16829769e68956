apiVersion: apps/v1
kind: Deployment
metadata:
  name: drench-apply
spec:
  # A second replica stands by for the Lease.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: drench-apply}
  template:
    metadata:
      labels: {app.kubernetes.io/name: drench-apply}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      serviceAccountName: drench-apply
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: reconcile
        image: drench-apply
        args: [reconcile, $(SOURCE), --format=json, "--listen=:8080"]
        ports:
        - {name: http, containerPort: 8080}
        # The process answers between its other work, and reading a large release takes a moment.
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 10
          periodSeconds: 20
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          timeoutSeconds: 10
        envFrom:
        - configMapRef: {name: drench-apply}
        env:
        - {name: KUBECONFIG, value: /etc/drench/kubeconfig}
        - {name: DOCKER_CONFIG, value: /etc/registry}
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: kubeconfig, mountPath: /etc/drench, readOnly: true}
        - {name: registry, mountPath: /etc/registry, readOnly: true}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - name: kubeconfig
        configMap: {name: drench-kubeconfig}
      - name: registry
        secret:
          secretName: drench-registry
          optional: true
          items: [{key: .dockerconfigjson, path: config.json}]
      # In memory, since gpg keeps imported keys here for the length of a round.
      - name: tmp
        emptyDir: {medium: Memory, sizeLimit: 16Mi}
