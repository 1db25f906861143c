# One root for each open pull request that carries the label "preview".
# The root renders the pull request's own files, so label only those whose authors you
# would trust with Argo CD itself; see docs/security.md.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: previews
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - pullRequest:
        github:
          owner: example
          repo: config
          labels: [preview]
  template:
    metadata:
      name: "preview-{{ .number }}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/config.git
        targetRevision: "{{ .head_sha }}"
        path: examples/previews
        plugin:
          name: argocd-fanout
          parameters:
            - name: vars
              map:
                pr: "{{ .number }}"
                commit: "{{ .head_sha }}"
      destination:
        name: in-cluster
        namespace: argocd
      syncPolicy:
        automated:
          prune: true
