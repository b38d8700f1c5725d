name: images-staging
runtime: yaml
description: Follows the publishers, and publishes the builds that boot
config:
  flavor: {type: string}
resources:
  images:
    type: openstackx:ImageCatalog
    properties:
      bootTest:
        flavor: ${flavor}
      maxAgeDays: 60
      images:
        - {name: Debian 13, preset: debian-13, visibility: public, keepVersions: 10}
outputs:
  history: ${images.history}
