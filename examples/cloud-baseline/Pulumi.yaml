name: cloud-baseline
runtime: yaml
description: The SCS standard flavors and images, and an operator's own flavors

config:
  # true on a cloud that the OSISM managers have run on: what they made is taken over, and nothing is ever deleted.
  adopt:
    type: boolean
    default: false
  # Where to fetch the images from, for a site without direct access.
  ubuntuMirror:
    type: string
    default: https://cloud-images.ubuntu.com
  debianMirror:
    type: string
    default: https://cloud.debian.org

resources:
  flavors:
    type: openstackx:FlavorCatalog
    properties:
      standard: mandatory
      osismFiles: [definitions]
      adopt: ${adopt}

  images:
    type: openstackx:ImageCatalog
    properties:
      standard: recommended
      convertTo: raw
      adopt: ${adopt}
      mirrors:
        https://cloud-images.ubuntu.com: ${ubuntuMirror}
        https://cloud.debian.org: ${debianMirror}

outputs:
  flavorIds: ${flavors.ids}
  images: ${images.current}
