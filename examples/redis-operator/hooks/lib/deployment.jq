# The Deployment of a Redis object.
{"app.kubernetes.io/name": "redis", "app.kubernetes.io/instance": .metadata.name} as $labels
| {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: {
    # With this ending, no name leads to the operator's own Deployment.
    name: "\(.metadata.name)-redis",
    namespace: .metadata.namespace,
    labels: $labels,
    # No event tells of a Redis that is deleted while the operator is down. Kubernetes then removes what it owned.
    ownerReferences: [{apiVersion, kind, name: .metadata.name, uid: .metadata.uid, controller: true}]
  },
  spec: {
    replicas: .spec.replicas,
    selector: {matchLabels: $labels},
    template: {
      metadata: {labels: $labels},
      spec: {
        automountServiceAccountToken: false,
        containers: [{
          name: "redis",
          image: env.REDIS_IMAGE,
          ports: [{containerPort: 6379}],
          resources: {limits: {memory: .spec.memory}}
        }]
      }
    }
  }
}
