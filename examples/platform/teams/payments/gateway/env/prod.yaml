replicas: 4
logLevel: warn
