{{- range $name, $app := .Values.apps }}
{{- range $cluster, $entry := $app.clusters }}
{{- if $entry.enabled }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ $name }}-{{ $cluster }}
  namespace: argocd
  labels:
    argocd-fanout/app: {{ $name }}
    argocd-fanout/cluster: {{ $cluster }}
  annotations:
    argocd-fanout/file: apps/{{ $app.team }}/{{ $name }}/.argocd.json
spec:
  project: {{ $app.team }}
  destination:
    name: {{ $cluster }}
    namespace: {{ $name }}
  sources:
    - repoURL: https://charts.example.com
      chart: {{ $name }}
      targetRevision: {{ $entry.chartRevision | default $app.version }}
      helm:
        valueFiles:
          - $values/apps/{{ $app.team }}/{{ $name }}/values.yaml
          - $values/apps/{{ $app.team }}/{{ $name }}/values.{{ $cluster }}.yaml
    - repoURL: https://git.example.com/config.git
      targetRevision: main
      ref: values
  syncPolicy:
    {{- if not $entry.paused }}
    automated:
      prune: true
      selfHeal: true
    {{- end }}
    syncOptions:
      - CreateNamespace=true
{{- end }}
{{- end }}
{{- end }}
