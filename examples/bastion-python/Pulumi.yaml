name: bastion-python
description: A bastion in Python
runtime:
  name: python
  options:
    virtualenv: venv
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
    description: A file in this project with the public keys that may log in
