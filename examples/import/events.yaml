apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: events
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - { cluster: prod-eu, version: 2.4.16 }
          - { cluster: prod-us, version: 2.4.16 }
          - { cluster: staging, version: 2.5.0 }
  template:
    metadata:
      name: events-{{ .cluster }}
    spec:
      project: platform
      source:
        repoURL: https://charts.example.com
        chart: events
        targetRevision: "{{ .version }}"
        helm:
          parameters:
            - { name: host, value: "events.{{ .cluster }}.example.com" }
      destination:
        name: "{{ .cluster }}"
        namespace: events
      syncPolicy:
        automated: { prune: true }
