# The generator, in Argo CD's namespace. docs/generator.md says how to make its Secret first.
# applicationset.yaml is applied on its own, once for each repo.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
  - deployment.yaml
  - service.yaml
  - configmap.yaml
images:
  - name: argocd-fanout
    newName: registry.example.com/argocd-fanout # the image that you built and pushed
    newTag: dev
