apiVersion: example.org/v1
kind: Redis
metadata:
  name: cache
spec:
  replicas: 2
  memory: 256Mi
