type: ImageCatalog
name: images
preview: true
inputs:
  backend: stock
  allowUnverified: true
  onDelete: retain
  managedTag: ours
  region: RegionTwo
  images:
    - name: Downloaded
      url: http://reader:hunter2@images.example.test/whole.qcow2
      minDisk: 10
      minRam: 1024
      loginUser: debian
      tags: [b, a]
      properties: {os_distro: debian}
      projects: [research, teaching]
      protected: true
    - name: Local
      visibility: public
      versions: [{version: "20260401", file: testdata/children/files/disk.raw, buildDate: "2026-03-31"}]
    - {name: Built, url: !output "http://images.example.test/whole.qcow2"}
