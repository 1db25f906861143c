apiVersion: v1
kind: ConfigMap
metadata:
  name: cloud-provider
data:
  region: eu-west-1
