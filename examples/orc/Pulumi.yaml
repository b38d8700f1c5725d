name: orc
description: The OpenStack Resource Controller, signed in and managing a flavor and an image
runtime: yaml

config:
  credentialGeneration:
    type: integer
    default: 1
  manifest: # a copy of ORC's install.yaml, for a machine that cannot reach GitHub
    type: string
    default: ""
  imageUrl:
    type: string
    default: https://github.com/cirros-dev/cirros/releases/download/0.6.3/cirros-0.6.3-x86_64-disk.img
  imageChecksum:
    type: string
    default: sha256:7d6355852aeb6dbcd191bcda7cd74f1536cfe5cbf8a10495a7283a8396e4b75b

resources:
  orc:
    type: openstackx:OrcBootstrap
    properties:
      manifest: ${manifest}
      credentialGeneration: ${credentialGeneration}

  flavors:
    type: openstackx:FlavorCatalog
    properties:
      orc: ${orc.credentialsRef}
      flavors:
        - {name: orc-example, ram: 4123, vcpus: 2, disk: 50}

  images:
    type: openstackx:ImageCatalog
    properties:
      orc: ${orc.credentialsRef}
      images:
        - name: orc-example
          url: ${imageUrl}
          checksum: ${imageChecksum}
          properties:
            architecture: x86_64

outputs:
  credentialsRef: ${orc.credentialsRef}
  flavorId: ${flavors.ids["orc-example"]}
  imageId: ${images.ids["orc-example"]}
