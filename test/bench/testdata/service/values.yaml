nameOverride: ""
commonLabels: {}
image:
  repository: registry.example.com/shop/service
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
podSecurityContext:
  runAsNonRoot: true
  fsGroup: 2000
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
env:
  LOG_FORMAT: json
  LOG_LEVEL: info
  SERVICE_NAME: "{{ .Release.Name }}"
config:
  server: {readTimeout: 10s, writeTimeout: 30s, maxBodyBytes: 1048576}
  database: {host: postgres.data.svc, port: 5432, pool: {min: 2, max: 20}}
  cache: {host: redis.data.svc, ttl: 5m}
  features: {search: true, reviews: true, recommendations: false}
secrets:
  DATABASE_USER: service
components:
  web:
    replicas: 2
    args: [serve]
    ports: {http: 8080, metrics: 9090}
    resources: {requests: {cpu: 200m, memory: 256Mi}, limits: {memory: 512Mi}}
    autoscaling: {enabled: true, min: 2, max: 10, cpu: 70}
  worker:
    replicas: 1
    args: [work, --queue=default]
    ports: {metrics: 9090}
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
    autoscaling: {enabled: false}
jobs:
  cleanup: {schedule: "15 3 * * *", args: [cleanup, --older-than=30d]}
  report: {schedule: "0 6 * * 1", args: [report]}
migrations: {enabled: true, args: [migrate]}
ingress:
  enabled: true
  className: nginx
  annotations: {cert-manager.io/cluster-issuer: default}
  hosts: [service.example.com]
networkPolicy: {enabled: true, fromNamespaces: [ingress, monitoring]}
monitoring: {enabled: true, interval: 30s}
rbac:
  rules:
    - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
    - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
