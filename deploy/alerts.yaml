# Example rules for Prometheus: name this file in `rule_files`, or put its `groups` in the `spec` of a
# PrometheusRule. The kustomization does not include it.
groups:
- name: drench-apply
  rules:
  - alert: DrenchManifestNotReady
    expr: drench_manifest_ready == 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "The manifest {{ $labels.manifest }} has not succeeded for 15 minutes"
      description: "`kubectl -n drench get events` has the error."
  - alert: DrenchSourceUnreadable
    expr: drench_source_age_seconds > 600
    labels: {severity: warning}
    annotations:
      summary: "No release can ship: the source has not been read for 10 minutes"
  - alert: DrenchRoundsFailing
    expr: >-
      increase(drench_rounds_total{outcome="failed"}[30m]) > 0
      unless ignoring (outcome) increase(drench_rounds_total{outcome="succeeded"}[30m]) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "No round has succeeded for 30 minutes"
  - alert: DrenchDriftKeepsReturning
    expr: changes(drench_manifest_drift_repaired_total[1h]) > 3
    labels: {severity: info}
    annotations:
      summary: "Something keeps changing the objects of {{ $labels.manifest }}"
  - alert: DrenchNotReconciling
    expr: absent(drench_source_info)
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: "No reconciler holds the Lease and has a source"
