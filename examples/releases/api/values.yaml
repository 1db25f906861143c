image:
  repository: api
  tag: latest
replicas: 1
logLevel: info
