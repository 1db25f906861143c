apiVersion: v1
kind: ConfigMap
metadata:
  name: cart
data:
  currency: EUR
