name: moving-in
runtime: yaml
config:
  flavor: {type: string}
  image: {type: string}
  allowedCidr: {type: string}
  sshPublicKey: {type: string}
resources:
  bastion:
    type: openstackx:BastionStack
    properties:
      movedFrom: jump # the Pulumi name of the old compute.Instance
      cidr: 10.7.0.0/24 # as the old subnet has them
      dnsNameservers: [192.0.2.53]
      flavor: ${flavor}
      image: ${image}
      allowedCidrs: ["${allowedCidr}"]
      sshPublicKeys: ["${sshPublicKey}"]
outputs:
  publicIp: ${bastion.publicIp}
