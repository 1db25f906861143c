apiVersion: v1
kind: Service
metadata:
  name: argocd-fanout-generator
spec:
  selector:
    app.kubernetes.io/name: argocd-fanout-generator
  ports:
    - name: http
      port: 8080
      targetPort: http
