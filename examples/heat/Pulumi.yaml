name: heat
description: Heat on Kubernetes, with its database and broker user from the MariaDB and RabbitMQ operators
runtime: yaml

config:
  dnsDomain:
    type: string
    description: The DNS domain of Heat's two hosts, which go into Keystone's catalog

resources:
  heat:
    type: openstackx:HeatService
    properties:
      namespace: openstack
      imageTag: 2025.2-ubuntu-noble
      api:
        publicUrl: https://heat.${dnsDomain}
      cfn:
        publicUrl: https://heat-cfn.${dnsDomain}
      ingress:
        clusterIssuer: letsencrypt
      mariadb:
        name: mariadb
      rabbitmq:
        name: rabbitmq
      purgeAfterDays: 30
      config:
        DEFAULT:
          max_stacks_per_tenant: "500"

outputs:
  publicUrl: ${heat.publicUrl}
  internalUrl: ${heat.internalUrl}
  cfnPublicUrl: ${heat.cfnPublicUrl}
  cfnInternalUrl: ${heat.cfnInternalUrl}
  encryptionKey: ${heat.encryptionKey}
