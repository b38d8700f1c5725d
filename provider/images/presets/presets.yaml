# The built-in images. A released preset keeps its id and its name for good: stacks know their images by them.
# SOURCES.md says where each address, key and date comes from. After a change, run `make check-presets`.

# Every preset has these. provided_until and hotfix_hours are promises that only a cloud's operator can make.
properties:
  architecture: x86_64
  hw_disk_bus: scsi
  hw_scsi_model: virtio-scsi
  hw_rng_model: virtio
  hw_watchdog_action: reset
  hypervisor_type: qemu
  os_purpose: generic
  provided_until: none
  uuid_validity: last-3

presets:
  - id: ubuntu-22.04
    name: Ubuntu 22.04
    url: https://cloud-images.ubuntu.com/releases/jammy/release/ubuntu-22.04-server-cloudimg-amd64.img
    checksumsUrl: https://cloud-images.ubuntu.com/releases/jammy/release/SHA256SUMS
    signatureUrl: https://cloud-images.ubuntu.com/releases/jammy/release/SHA256SUMS.gpg
    fingerprint: D2EB44626FDDC30B513D5BB71A5D6C4C7DB87C81
    diskFormat: qcow2
    loginUser: ubuntu
    minDisk: 8
    minRam: 512
    endOfLife: 2027-06-01
    properties:
      os_distro: ubuntu
      os_version: "22.04"
      image_description: Ubuntu 22.04 LTS (jammy), Canonical's server cloud image
      replace_frequency: quarterly

  - id: ubuntu-24.04
    name: Ubuntu 24.04
    url: https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img
    checksumsUrl: https://cloud-images.ubuntu.com/releases/noble/release/SHA256SUMS
    signatureUrl: https://cloud-images.ubuntu.com/releases/noble/release/SHA256SUMS.gpg
    fingerprint: D2EB44626FDDC30B513D5BB71A5D6C4C7DB87C81
    diskFormat: qcow2
    loginUser: ubuntu
    minDisk: 8
    minRam: 512
    endOfLife: 2029-05-31
    properties:
      os_distro: ubuntu
      os_version: "24.04"
      image_description: Ubuntu 24.04 LTS (noble), Canonical's server cloud image
      replace_frequency: quarterly

  - id: ubuntu-26.04
    name: Ubuntu 26.04
    url: https://cloud-images.ubuntu.com/releases/resolute/release/ubuntu-26.04-server-cloudimg-amd64.img
    checksumsUrl: https://cloud-images.ubuntu.com/releases/resolute/release/SHA256SUMS
    signatureUrl: https://cloud-images.ubuntu.com/releases/resolute/release/SHA256SUMS.gpg
    fingerprint: D2EB44626FDDC30B513D5BB71A5D6C4C7DB87C81
    diskFormat: qcow2
    loginUser: ubuntu
    minDisk: 8
    minRam: 512
    endOfLife: 2031-05-29
    properties:
      os_distro: ubuntu
      os_version: "26.04"
      image_description: Ubuntu 26.04 LTS (resolute), Canonical's server cloud image
      replace_frequency: quarterly

  - id: debian-12
    name: Debian 12
    url: https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-genericcloud-amd64.qcow2
    checksumsUrl: https://cloud.debian.org/images/cloud/bookworm/latest/SHA512SUMS
    diskFormat: qcow2
    loginUser: debian
    minDisk: 8
    minRam: 512
    endOfLife: 2028-06-30
    properties:
      os_distro: debian
      os_version: "12"
      image_description: Debian 12 (bookworm), Debian's genericcloud image
      replace_frequency: quarterly

  - id: debian-13
    name: Debian 13
    url: https://cloud.debian.org/images/cloud/trixie/latest/debian-13-genericcloud-amd64.qcow2
    checksumsUrl: https://cloud.debian.org/images/cloud/trixie/latest/SHA512SUMS
    diskFormat: qcow2
    loginUser: debian
    minDisk: 8
    minRam: 512
    endOfLife: 2030-06-30
    properties:
      os_distro: debian
      os_version: "13"
      image_description: Debian 13 (trixie), Debian's genericcloud image
      replace_frequency: quarterly

  - id: almalinux-8
    name: AlmaLinux 8
    url: https://repo.almalinux.org/almalinux/8/cloud/x86_64/images/AlmaLinux-8-GenericCloud-latest.x86_64.qcow2
    checksumsUrl: https://repo.almalinux.org/almalinux/8/cloud/x86_64/images/CHECKSUM
    signatureUrl: https://repo.almalinux.org/almalinux/8/cloud/x86_64/images/CHECKSUM.asc
    fingerprint: BC5EDDCADF502C077F1582882AE81E8ACED7258B
    diskFormat: qcow2
    loginUser: almalinux
    minDisk: 10
    minRam: 512
    endOfLife: 2029-05-31
    properties:
      os_distro: almalinux
      os_version: "8"
      image_description: AlmaLinux OS 8, AlmaLinux's GenericCloud image
      replace_frequency: yearly

  - id: almalinux-9
    name: AlmaLinux 9
    url: https://repo.almalinux.org/almalinux/9/cloud/x86_64/images/AlmaLinux-9-GenericCloud-latest.x86_64.qcow2
    checksumsUrl: https://repo.almalinux.org/almalinux/9/cloud/x86_64/images/CHECKSUM
    signatureUrl: https://repo.almalinux.org/almalinux/9/cloud/x86_64/images/CHECKSUM.asc
    fingerprint: BF18AC2876178908D6E71267D36CB86CB86B3716
    diskFormat: qcow2
    loginUser: almalinux
    minDisk: 10
    minRam: 512
    endOfLife: 2032-05-31
    properties:
      os_distro: almalinux
      os_version: "9"
      image_description: AlmaLinux OS 9, AlmaLinux's GenericCloud image
      replace_frequency: yearly

  - id: almalinux-10
    name: AlmaLinux 10
    url: https://repo.almalinux.org/almalinux/10/cloud/x86_64/images/AlmaLinux-10-GenericCloud-latest.x86_64.qcow2
    checksumsUrl: https://repo.almalinux.org/almalinux/10/cloud/x86_64/images/CHECKSUM
    signatureUrl: https://repo.almalinux.org/almalinux/10/cloud/x86_64/images/CHECKSUM.asc
    fingerprint: EE6DB7B98F5BF5EDD9DA0DE5DEE5C11CC2A1E572
    diskFormat: qcow2
    loginUser: almalinux
    minDisk: 10
    minRam: 512
    endOfLife: 2035-05-31
    properties:
      os_distro: almalinux
      os_version: "10"
      image_description: AlmaLinux OS 10, AlmaLinux's GenericCloud image
      replace_frequency: yearly

  - id: rocky-8
    name: Rocky 8
    url: https://dl.rockylinux.org/pub/rocky/8/images/x86_64/Rocky-8-GenericCloud-Base.latest.x86_64.qcow2
    checksumsUrl: https://dl.rockylinux.org/pub/rocky/8/images/x86_64/CHECKSUM
    diskFormat: qcow2
    loginUser: rocky
    minDisk: 10
    minRam: 512
    endOfLife: 2029-05-31
    properties:
      os_distro: rocky
      os_version: "8"
      image_description: Rocky Linux 8, Rocky's GenericCloud Base image
      replace_frequency: never

  - id: rocky-9
    name: Rocky 9
    url: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/Rocky-9-GenericCloud-Base.latest.x86_64.qcow2
    checksumsUrl: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/CHECKSUM
    signatureUrl: https://dl.rockylinux.org/pub/rocky/9/images/x86_64/CHECKSUM.asc
    fingerprint: 21CB256AE16FC54C6E652949702D426D350D275D
    diskFormat: qcow2
    loginUser: rocky
    minDisk: 10
    minRam: 512
    endOfLife: 2032-05-31
    properties:
      os_distro: rocky
      os_version: "9"
      image_description: Rocky Linux 9, Rocky's GenericCloud Base image
      replace_frequency: yearly

  - id: rocky-10
    name: Rocky 10
    url: https://dl.rockylinux.org/pub/rocky/10/images/x86_64/Rocky-10-GenericCloud-Base.latest.x86_64.qcow2
    checksumsUrl: https://dl.rockylinux.org/pub/rocky/10/images/x86_64/CHECKSUM
    signatureUrl: https://dl.rockylinux.org/pub/rocky/10/images/x86_64/CHECKSUM.asc
    fingerprint: FC226859C0860BF0DDB95B085B106C736FEDFC85
    diskFormat: qcow2
    loginUser: rocky
    minDisk: 10
    minRam: 512
    endOfLife: 2035-05-31
    properties:
      os_distro: rocky
      os_version: "10"
      image_description: Rocky Linux 10, Rocky's GenericCloud Base image
      replace_frequency: yearly
