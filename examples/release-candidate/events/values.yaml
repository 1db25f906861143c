replicas: 1
message: Shared by every cluster
