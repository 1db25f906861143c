replicas: 2
message: Hello from staging
