apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        # Listed first so that it stays the pod's first container.
        - name: argocd-repo-server
        - name: argocd-fanout
          image: argocd-fanout
          command: [/var/run/argocd/argocd-cmp-server]
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          volumeMounts:
            - name: var-files
              mountPath: /var/run/argocd
            - name: plugins
              mountPath: /home/argocd/cmp-server/plugins
            # Not the repo-server's own /tmp, which holds the clones of every repo.
            - name: argocd-fanout-tmp
              mountPath: /tmp
      volumes:
        - name: argocd-fanout-tmp
          emptyDir: {}
