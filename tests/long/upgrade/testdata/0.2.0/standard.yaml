resources:
  images:
    type: openstackx:ImageCatalog
    properties:
      standard: recommended
      convertTo: raw
      mirrors:
        "https://cloud.debian.org/images/cloud/bookworm/latest": $PUBLISHER
        "https://cloud-images.ubuntu.com/releases/noble/release": $PUBLISHER
      images: [{name: Ubuntu 24.04, checksum: "sha256:$CHECKSUM"}]
