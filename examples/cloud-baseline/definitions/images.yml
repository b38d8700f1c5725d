---
# Both images follow their publisher's checksums file: each `pulumi up` that finds a new build there rotates to it.
images:
  - name: Ubuntu 24.04
    enable: true
    format: qcow2
    login: ubuntu
    min_disk: 8
    min_ram: 512
    status: active
    visibility: public
    multi: true
    meta: &meta
      architecture: x86_64
      hw_disk_bus: scsi
      hw_rng_model: virtio
      hw_scsi_model: virtio-scsi
      hypervisor_type: qemu
      os_distro: ubuntu
      os_version: "24.04"
      os_purpose: generic
      replace_frequency: monthly
      uuid_validity: last-3
      provided_until: none
    tags: []
    versions:
      - version: latest
        url: https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img
        checksums_url: https://cloud-images.ubuntu.com/noble/current/SHA256SUMS

  - name: Debian 12
    enable: true
    format: qcow2
    login: debian
    min_disk: 8
    min_ram: 512
    status: active
    visibility: public
    multi: true
    meta:
      <<: *meta
      os_distro: debian
      os_version: "12"
    tags: []
    versions:
      - version: latest
        url: https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-genericcloud-amd64.qcow2
        checksums_url: https://cloud.debian.org/images/cloud/bookworm/latest/SHA512SUMS
