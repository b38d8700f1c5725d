name: team-network
description: A team's bastion, and a private server behind it
runtime:
  name: python
  options:
    virtualenv: venv
config:
  flavor:
    type: string
    description: The flavor of both servers. It must have a disk
  image:
    type: string
    description: The image of both servers
  allowedCidr:
    type: string
    description: Who may connect, such as 198.51.100.0/24
  githubUrl:
    type: string
    default: https://github.com
