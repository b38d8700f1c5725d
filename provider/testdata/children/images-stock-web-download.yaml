type: ImageCatalog
name: images
inputs:
  backend: stock
  allowUnverified: true
  transfer: webDownload
  images: [{name: Base, url: "http://images.example.test/whole.qcow2"}]
