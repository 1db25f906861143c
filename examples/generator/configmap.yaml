# Tells the ApplicationSet controller where the generator is, and which key of which Secret is its token.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-fanout-generator
  labels:
    app.kubernetes.io/part-of: argocd
data:
  baseUrl: http://argocd-fanout-generator.argocd.svc:8080
  token: $argocd-fanout-generator:token
  requestTimeout: "30" # above the generator's TIMEOUT_SECONDS, so that its own error is the one shown
