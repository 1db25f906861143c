# Adds the sidecar to Argo CD's repo-server. Name your image in the kustomization that uses this.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: sidecar.yaml
