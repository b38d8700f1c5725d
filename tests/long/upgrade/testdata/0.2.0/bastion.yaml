resources:
  bastion:
    type: openstackx:BastionStack
    properties:
      flavor: $FLAVOR
      image: lab-guest
      allowedCidrs: [198.51.100.0/24]
      cidr: 192.168.20.0/24
      privateIp: 192.168.20.10
      floatingIpSubnet: PUBLICNET-subnet
      targetPorts: [22, 5432]
      configDrive: true
      createBeforeDelete: false
      automaticUpdates: true
      rebootTime: "03:30"
      waitForReady: true
      readyTimeout: 20m
      liveAccess: true
      trustedUserCaKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g]
      users:
        - name: operator1
          sshPublicKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHm58lAkYUBUUrFfv77WGYTw1DaXUQIyfxkTMnmMU7QE]
          sudo: true
        - name: contractor
          sshPublicKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIHUKWNLyHSPT21+xazHyH42ApX+eTacTt7HDVStGKgS]
          permitOpen: ["192.168.20.17:5432"]
          expires: "2099-12-31"
