type: HeatService
name: heat
preview: true
providers: [kubernetes]
inputs:
  name: orchestration
  namespace: control-plane
  imageTag: 2025.2-ubuntu-noble
  imageRegistry: registry.example.org/kolla
  imagePullSecrets: [registry]
  nodeSelector: {tier: control}
  tolerations: [{key: tier, value: control, effect: NoSchedule}]
  purgeAfterDays: 30
  allowInUse: true
  api:
    publicUrl: https://heat.example.org
    internalUrl: http://heat.internal.example.org:8004
    tlsSecret: wildcard
    replicas: 3
    workers: 4
    requests: {cpu: 200m, memory: 512Mi}
    limits: {memory: 1Gi}
  cfn: {publicUrl: !output "https://heat-cfn.example.org", replicas: 1}
  engine: {image: !output "registry.example.org/patched/heat-engine:1", workers: 8}
  ingress: {className: nginx, annotations: {nginx.ingress.kubernetes.io/proxy-body-size: 10m}, clusterIssuer: letsencrypt}
  mariadb: {name: !output mariadb, namespace: databases, host: "mariadb-primary.databases.svc:3306"}
  rabbitmq: {name: rabbitmq}
  region: RegionTwo
  authUrl: https://keystone.internal.example.org/v3
  endpointType: public
  caCert: testdata/children/files/ca.crt
  serviceProject: research
  serviceUser: orchestrator
  stackDomain: stacks
  passwordGeneration: 2
  encryptionKey: !secret an-earlier-heat-used-this-key-32
  replaceEncryptionKey: true
  config: {DEFAULT: {max_stacks_per_tenant: "200"}, cache: {enabled: "true"}}
