# A root Application for examples/selective. Set repoURL to your copy of this repo.
# `argocd-fanout bootstrap` prints one like it for any folder.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: selective
  namespace: argocd
  # No finalizer: deleting the root leaves its children running.
spec:
  project: default
  source:
    repoURL: https://git.example.com/config.git
    targetRevision: main
    path: examples/selective
    plugin:
      name: argocd-fanout
  destination:
    name: in-cluster
    namespace: argocd
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - FailOnSharedResource=true
