apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter
data:
  message: {{ .Values.message | quote }}
