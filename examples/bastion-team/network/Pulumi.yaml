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
  liveAccess:
    type: boolean
    default: true
    description: Change accounts on the running bastion. Turn it off on a cloud that offers no console log
  githubUrl:
    type: string
    default: https://github.com
