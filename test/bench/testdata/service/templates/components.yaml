{{- range $name, $component := .Values.components }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "service.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if not $component.autoscaling.enabled }}
  replicas: {{ $component.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "service.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
  template:
    metadata:
      labels: {{- include "service.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $name }}
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/config.yaml") $ | sha256sum }}
    spec: {{- include "service.pod" (list $ $component) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "service.metadata" (list $ $name) | nindent 2 }}
spec:
  selector: {{- include "service.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $name }}
  ports:
    {{- range $portName, $port := $component.ports }}
    - name: {{ $portName }}
      port: {{ $port }}
      targetPort: {{ $portName }}
    {{- end }}
{{- if $component.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "service.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "service.name" $ }}-{{ $name }}
  minReplicas: {{ $component.autoscaling.min }}
  maxReplicas: {{ $component.autoscaling.max }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $component.autoscaling.cpu }}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "service.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "service.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
{{- end }}
{{- end }}
