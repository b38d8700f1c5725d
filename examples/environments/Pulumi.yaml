name: environments
description: One program for dev, staging and prod, which differ in their config alone
runtime: yaml

config:
  bastion:
    type: object
  catalog:
    type: object

resources:
  images:
    type: openstackx:index:ImageCatalog
    properties:
      images: ${catalog.images}
      mirrors: ${catalog.mirrors}

  jump:
    type: openstackx:index:BastionStack
    properties:
      flavor: ${bastion.flavor}
      image: ${images.names["Ubuntu 24.04 Minimal"]}
      cidr: ${bastion.cidr}
      allowedCidrs: ${bastion.allowedCidrs}
      sshPublicKeyFiles: [authorized_keys]

outputs:
  publicIp: ${jump.publicIp}
  sshConfig: ${jump.sshConfig}
  knownHosts: ${jump.knownHosts}
  current: ${images.current}
