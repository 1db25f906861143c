apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-fanout-generator
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: argocd-fanout-generator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: argocd-fanout-generator
    spec:
      automountServiceAccountToken: false
      # The pod's pause process then reaps the helpers of a git that timed out.
      shareProcessNamespace: true
      # Longer than a call may take.
      terminationGracePeriodSeconds: 40
      containers:
        - name: generator
          image: argocd-fanout
          args: [serve]
          env:
            - name: AUTH_TOKEN_FILE
              value: /etc/argocd-fanout/token
            - name: PAT_TOKEN_FILE
              value: /etc/argocd-fanout/pat
            - name: PAT_HOSTS
              value: git.example.com
            - name: ALLOWED_REPOS
              value: https://git.example.com/**
            - name: CACHE_DIR
              value: /tmp
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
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
              memory: 256Mi
          volumeMounts:
            # Without subPath, so that a changed Secret arrives.
            - name: tokens
              mountPath: /etc/argocd-fanout
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tokens
          secret:
            secretName: argocd-fanout-generator
        - name: tmp
          emptyDir:
            sizeLimit: 2Gi # twice CACHE_DISK_MIB
