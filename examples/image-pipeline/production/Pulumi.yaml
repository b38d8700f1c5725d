name: images-production
runtime: yaml
description: Takes the builds that have lasted three days in staging
config:
  stagingRegion: {type: string}
resources:
  images:
    type: openstackx:ImageCatalog
    properties:
      copyFrom:
        region: ${stagingRegion}
        minAgeDays: 3
        keepIds: true
      images:
        - {name: Debian 13, preset: debian-13, visibility: public, keepVersions: 3}
outputs:
  history: ${images.history}
  report: ${images.report}
