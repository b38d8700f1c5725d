name: bastion-go
description: A bastion in Go
runtime: go
config:
  flavor:
    type: string
    description: The flavor of the bastion
  image:
    type: string
    description: The image of the bastion
  allowedCidr:
    type: string
    description: Who may connect, such as 198.51.100.0/24
  sshPublicKeyFile:
    type: string
    default: ~/.ssh/id_ed25519.pub
