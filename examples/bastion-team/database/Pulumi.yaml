name: team-database
description: A private server behind another stack's bastion
runtime:
  name: python
  options:
    virtualenv: venv
config:
  networkStack:
    type: string
    description: The bastion's stack, such as organization/team-network/dev
  flavor:
    type: string
    description: The server's flavor. It must have a disk
  image:
    type: string
    description: The server's image
