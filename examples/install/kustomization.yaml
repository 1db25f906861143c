apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
  - https://raw.githubusercontent.com/argoproj/argo-cd/v3.4.3/manifests/install.yaml
components:
  - component
images:
  - name: argocd-fanout
    newName: registry.example.com/argocd-fanout # the image that you built and pushed
    newTag: dev
