name: bastion
runtime: yaml
config:
  allowedCidr: {type: string}
resources:
  bastion:
    type: openstackx:BastionStack
    properties:
      flavor: SCS-1V-2
      image: Ubuntu 24.04
      allowedCidrs: ["${allowedCidr}"]
      users:
        - {name: ann, sshPublicKeyFiles: [keys/ann.pub], sudo: true}
        - {name: ben, sshPublicKeyFiles: [keys/ben.pub]}
outputs:
  publicIp: ${bastion.publicIp}
  sshConfig: ${bastion.sshConfig}
  knownHosts: ${bastion.knownHosts}
