type: ImageCatalog
name: images
preview: true
inputs:
  orc: !output {namespace: orc-system, secretName: orc-credentials, cloudName: openstack}
  osismFiles: [testdata/children/files/images.yml]
  only: [Rolling]
  allowInUse: true
  allowUnverified: true
  images:
    - name: Base
      url: http://images.example.test/disk.qcow2
      checksum: sha256:b1ad6b0446061c1dff8fe962c6f660264a5762df076f51f5117d130278fca735
      visibility: community
      minDisk: 10
      minRam: 1024
      tags: [b, a]
      properties: {hw_disk_bus: scsi}
      protected: true
    - {name: Built, url: !output "http://images.example.test/disk.qcow2"}
