apiVersion: v1
kind: ServiceAccount
metadata: {{- include "service.metadata" (list . "") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "service.metadata" (list . "") | nindent 2 }}
rules: {{- toYaml .Values.rbac.rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "service.metadata" (list . "") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "service.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "service.name" . }}
    namespace: {{ .Release.Namespace }}
