name: moving-in
description: A hand-written jump host, and the BastionStack that takes its place
runtime:
  name: python
  options:
    virtualenv: venv
config:
  flavor:
    type: string
    description: The flavor of the server. It must have a disk
  image:
    type: string
    description: The image of the server
  allowedCidr:
    type: string
    description: Who may connect, such as 198.51.100.0/24
  externalNetwork:
    type: string
    description: The name of the network that has the floating IPs
  sshPublicKey:
    type: string
    description: The public key that may log in
