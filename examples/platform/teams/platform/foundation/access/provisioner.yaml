apiVersion: v1
kind: ServiceAccount
metadata:
  name: provisioner
