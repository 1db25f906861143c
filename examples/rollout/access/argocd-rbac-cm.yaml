# A merge patch for argocd-rbac-cm. The right to get an Application also allows a refresh.
data:
  policy.argocd-fanout.csv: |
    p, argocd-fanout, applications, get, */*, allow
    p, argocd-fanout, applicationsets, get, */*, allow
    p, argocd-fanout, clusters, get, *, allow
