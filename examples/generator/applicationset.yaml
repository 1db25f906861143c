# The same Applications as examples/root.yaml gives. Set repo to your copy of this repo.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: selective
  namespace: argocd
spec:
  generators:
    - plugin:
        configMapRef:
          name: argocd-fanout-generator
        requeueAfterSeconds: 60
        input:
          parameters:
            repo: https://git.example.com/config.git
            revision: main
            dir: examples/selective
  # Without this, Argo CD gives every Application a finalizer, whatever its onRemove says.
  syncPolicy:
    preserveResourcesOnDeletion: true
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  template:
    metadata:
      name: "{{ .applicationName }}"
    spec:
      project: "{{ .project }}" # the one field that templatePatch cannot set
      destination: {}
  templatePatch: "{{ toJson .application }}"
