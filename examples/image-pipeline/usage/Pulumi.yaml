name: image-usage
runtime: yaml
description: Says who uses any build of an image
config:
  cloud: {type: string}
  image: {type: string}
outputs:
  usage:
    fn::invoke:
      function: openstackx:getUsage
      arguments:
        cloud: ${cloud}
        images: ["${image}"]
