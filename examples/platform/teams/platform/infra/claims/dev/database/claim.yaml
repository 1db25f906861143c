# Stands for a claim of Crossplane or a similar operator, so that the example needs no CRD.
apiVersion: v1
kind: ConfigMap
metadata:
  name: database
data:
  size: small
