# Follows upstream's newest build, and keeps no older one.
config:
  openstack:cloud: dev
  environments:bastion:
    flavor: SCS-1V-2
    cidr: 10.10.0.0/24
    allowedCidrs: [198.51.100.0/24, 192.0.2.0/24]
  environments:catalog:
    mirrors: {}
    images:
      - name: Ubuntu 24.04 Minimal
        loginUser: ubuntu
        keepVersions: 1
        versions:
          - version: latest
            url: https://cloud-images.ubuntu.com/minimal/releases/noble/release/ubuntu-24.04-minimal-cloudimg-amd64.img
            checksumsUrl: https://cloud-images.ubuntu.com/minimal/releases/noble/release/SHA256SUMS
