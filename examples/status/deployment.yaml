# `status --serve`, in Argo CD's namespace. Make its Secret first, with tokens that can only read:
#   kubectl -n argocd create secret generic argocd-fanout-status \
#     --from-file=password --from-file=argocd-token --from-file=git-credentials
# git-credentials has a line such as https://USER:TOKEN@git.example.com. ../rollout/access has the account in Argo CD.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-fanout-status
  namespace: argocd
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: argocd-fanout-status
  template:
    metadata:
      labels:
        app.kubernetes.io/name: argocd-fanout-status
    spec:
      automountServiceAccountToken: false
      # The pod's pause process then reaps the helpers of a git that timed out.
      shareProcessNamespace: true
      containers:
        - name: status
          image: registry.example.com/argocd-fanout:dev # the image that you built and pushed
          workingDir: /tmp
          args:
            - status
            - --serve=:8080
            - --repo-url=https://git.example.com/config.git
            - --revision=main
            - --argocd=https://argocd.example.com
          env:
            - name: ARGOCD_FANOUT_PASSWORD
              valueFrom: {secretKeyRef: {name: argocd-fanout-status, key: password}}
            - name: ARGOCD_AUTH_TOKEN
              valueFrom: {secretKeyRef: {name: argocd-fanout-status, key: argocd-token}}
            - {name: GIT_CONFIG_COUNT, value: "1"}
            - {name: GIT_CONFIG_KEY_0, value: credential.helper}
            - name: GIT_CONFIG_VALUE_0
              value: '!f() { [ "$1" != get ] || git credential-store --file /etc/argocd-fanout/git-credentials get; }; f'
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          volumeMounts:
            - {name: git, mountPath: /etc/argocd-fanout, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: git
          secret:
            secretName: argocd-fanout-status
            items: [{key: git-credentials, path: git-credentials}]
        - name: tmp
          emptyDir: {}
---
# Put an Ingress with TLS before it: the password travels with each request.
apiVersion: v1
kind: Service
metadata:
  name: argocd-fanout-status
  namespace: argocd
spec:
  selector:
    app.kubernetes.io/name: argocd-fanout-status
  ports:
    - {name: http, port: 8080, targetPort: http}
