apiVersion: v2
name: service
description: A web service with workers and scheduled jobs, of a size that is common in a platform's catalogue.
version: 1.0.0
appVersion: "4.2.0"
kubeVersion: ">=1.25.0-0"
