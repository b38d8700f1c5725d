import pulumi
import pulumi_openstackx as openstackx

images = openstackx.ImageCatalog(
    "images",
    standard=openstackx.ImageStandard.RECOMMENDED,
    convert_to=openstackx.ImageConversion.RAW,
)

pulumi.export("ids", images.ids)
