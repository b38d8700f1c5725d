name: redis-operator
runtime: yaml
config:
  namespace:
    type: string
    default: redis
resources:
  redis-operator:
    type: openstackx:ShellOperator
    properties:
      namespace: ${namespace}
      hooks:
        - path: hooks
      crds: [crds]
      env:
        REDIS_IMAGE: docker.io/library/redis:7.4
      # Reading Redis objects follows from the hook's binding.
      rules:
        - resources: [deployments]
          verbs: [create, patch, delete]
outputs:
  namespace: ${redis-operator.namespace}
  serviceAccountName: ${redis-operator.serviceAccountName}
  metricsUrl: ${redis-operator.metricsUrl}
