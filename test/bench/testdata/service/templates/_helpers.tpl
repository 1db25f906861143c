{{- define "service.name" -}}
{{ .Values.nameOverride | default .Release.Name | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "service.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "service.labels" -}}
{{ include "service.selector" . }}
app.kubernetes.io/version: {{ .Values.image.tag | default .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes the root and a suffix for the name. */}}
{{- define "service.metadata" -}}
{{- $root := first . -}}
name: {{ list (include "service.name" $root) (last .) | compact | join "-" }}
namespace: {{ $root.Release.Namespace }}
labels: {{- include "service.labels" $root | nindent 2 }}
{{- end }}

{{/* Takes the root, and a component or job. */}}
{{- define "service.pod" -}}
{{- $root := first . -}}
{{- $own := last . -}}
serviceAccountName: {{ include "service.name" $root }}
securityContext: {{- toYaml $root.Values.podSecurityContext | nindent 2 }}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with get $root.Values $key }}
{{ $key }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
volumes:
  - name: config
    configMap:
      name: {{ include "service.name" $root }}
  - name: tmp
    emptyDir: {}
containers:
  - name: main
    image: {{ $root.Values.image.repository }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}
    imagePullPolicy: {{ $root.Values.image.pullPolicy }}
    args: {{- toYaml $own.args | nindent 6 }}
    securityContext: {{- toYaml $root.Values.securityContext | nindent 6 }}
    env:
      {{- range $name, $value := $root.Values.env }}
      - name: {{ $name }}
        value: {{ if contains "{{" $value }}{{ tpl $value $root | quote }}{{ else }}{{ quote $value }}{{ end }}
      {{- end }}
    envFrom:
      - secretRef:
          name: {{ include "service.name" $root }}
    volumeMounts:
      - name: config
        mountPath: /etc/service
      - name: tmp
        mountPath: /tmp
    {{- with $own.resources }}
    resources: {{- toYaml . | nindent 6 }}
    {{- end }}
    {{- with $own.ports }}
    ports:
      {{- range $name, $port := . }}
      - name: {{ $name }}
        containerPort: {{ $port }}
      {{- end }}
    {{- range $probe := list "liveness" "readiness" }}
    {{ $probe }}Probe:
      httpGet:
        path: /{{ $probe }}
        port: metrics
      periodSeconds: 10
    {{- end }}
    {{- end }}
{{- end }}
