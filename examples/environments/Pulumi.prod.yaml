# Stays on a build that staging has tested.
config:
  openstack:cloud: prod
  environments:bastion:
    flavor: SCS-2V-4
    cidr: 10.30.0.0/24
    allowedCidrs: [198.51.100.7]
  environments:catalog:
    mirrors: {}
    images:
      - name: Ubuntu 24.04 Minimal
        loginUser: ubuntu
        keepVersions: 5
        versions:
          - version: "20260105"
            url: https://cloud-images.ubuntu.com/minimal/releases/noble/release-20260105/ubuntu-24.04-minimal-cloudimg-amd64.img
            checksumsUrl: https://cloud-images.ubuntu.com/minimal/releases/noble/release-20260105/SHA256SUMS
