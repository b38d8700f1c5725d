name: orc
runtime: yaml
resources:
  orc:
    type: openstackx:OrcBootstrap
    properties:
      credentialGeneration: 1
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
          url: https://github.com/cirros-dev/cirros/releases/download/0.6.3/cirros-0.6.3-x86_64-disk.img
          checksum: sha256:7d6355852aeb6dbcd191bcda7cd74f1536cfe5cbf8a10495a7283a8396e4b75b
          properties: {architecture: x86_64}
outputs:
  flavorId: ${flavors.ids["orc-example"]}
  imageId: ${images.ids["orc-example"]}
