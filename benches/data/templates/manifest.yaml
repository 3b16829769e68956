    - name: APP
      type: template
      path: APP
      vars: {app: APP}
      overlay:
        targetNamespace: APP
        namePrefix: "{{ env }}-"
        images:
          - {name: registry.example/APP, newTag: "{{ vars.tag }}"}
        patches:
          - target: {kind: HorizontalPodAutoscaler}
            patch: |
              - {op: replace, path: /spec/maxReplicas, value: {{ vars.replicas * 4 }}}
