apiVersion: v1
kind: ConfigMap
metadata: {{- include "service.metadata" (list . "") | nindent 2 }}
data:
  config.yaml: | {{- toYaml .Values.config | nindent 4 }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "service.metadata" (list . "") | nindent 2 }}
data:
  {{- range $key, $value := .Values.secrets }}
  {{ $key }}: {{ b64enc $value }}
  {{- end }}
