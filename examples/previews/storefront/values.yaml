image: registry.example.com/storefront:latest
replicas: 1
message: Hello
