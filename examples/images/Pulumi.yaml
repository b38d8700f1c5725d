name: images
runtime: yaml
resources:
  images:
    type: openstackx:ImageCatalog
    properties:
      standard: recommended
      convertTo: raw
outputs:
  ids: ${images.ids}
