apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: redis.example.org
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Redis, plural: redis}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Replicas, type: integer, jsonPath: .spec.replicas}
        - {name: Memory, type: string, jsonPath: .spec.memory}
      schema:
        # A hook that fails holds up all later events, so the schema admits only what the hook can deploy.
        openAPIV3Schema:
          type: object
          properties:
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 57}
            spec:
              type: object
              default: {}
              properties:
                replicas: {type: integer, minimum: 0, maximum: 100, default: 1}
                memory: {type: string, pattern: "^[1-9][0-9]{0,4}(Mi|Gi)$", default: 128Mi}
