# All that status, wait, promote --if-healthy and rollout need of the Kubernetes API.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: argocd-fanout
  namespace: argocd
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argocd-fanout-read
  namespace: argocd
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argocd-fanout-read
  namespace: argocd
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argocd-fanout-read}
subjects:
  - {kind: ServiceAccount, name: argocd-fanout, namespace: argocd}
