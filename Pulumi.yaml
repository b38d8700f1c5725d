name: demo
runtime: yaml
config:
  imageFile: {type: string}
  myAddress: {type: string}
  myKeyFile: {type: string}
resources:
  flavors:
    type: openstackx:FlavorCatalog
    properties:
      standard: mandatory
  images:
    type: openstackx:ImageCatalog
    properties:
      images: [{name: base, file: "${imageFile}"}]
  bastion:
    type: openstackx:BastionStack
    properties:
      flavor: ${flavors.ids["SCS-2V-4-20s"]}
      image: ${images.names["base"]}
      allowedCidrs: ["${myAddress}"]
      sshPublicKeyFiles: ["${myKeyFile}"]
outputs:
  address: ${bastion.publicIp}
  ssh: ${bastion.sshCommand}
