{{- range $name, $job := .Values.jobs }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "service.metadata" (list $ $name) | nindent 2 }}
spec:
  schedule: {{ quote $job.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec: {{- include "service.pod" (list $ $job) | nindent 10 }}
          restartPolicy: OnFailure
{{- end }}
{{- if .Values.migrations.enabled }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "service.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  template:
    spec: {{- include "service.pod" (list . .Values.migrations) | nindent 6 }}
      restartPolicy: Never
{{- end }}
