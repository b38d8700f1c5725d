resources:
  images:
    type: openstackx:ImageCatalog
    properties:
      osismFiles: [osism.yml]
      osismOverrides: {followLatest: true, visibility: private}
      mirrors:
        "https://cloud.debian.org/images/cloud/bookworm/latest": $DEBIAN
        "https://publisher.example": $SOURCE
      bootTest: {flavor: $FLAVOR, network: $NETWORK}
      images: [{name: Debian 12, preset: debian-12, bootTest: false}]
