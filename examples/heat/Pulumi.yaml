name: heat
runtime: yaml
config:
  dnsDomain: {type: string}
resources:
  heat:
    type: openstackx:HeatService
    properties:
      namespace: openstack
      imageTag: 2025.2-ubuntu-noble
      api: {publicUrl: "https://heat.${dnsDomain}"}
      cfn: {publicUrl: "https://heat-cfn.${dnsDomain}"}
      ingress: {clusterIssuer: letsencrypt}
      mariadb: {name: mariadb}
      rabbitmq: {name: rabbitmq}
      purgeAfterDays: 30
      config:
        DEFAULT: {max_stacks_per_tenant: "500"}
outputs:
  publicUrl: ${heat.publicUrl}
  internalUrl: ${heat.internalUrl}
  cfnPublicUrl: ${heat.cfnPublicUrl}
  cfnInternalUrl: ${heat.cfnInternalUrl}
  encryptionKey: ${heat.encryptionKey}
