import pulumi
import pulumi_openstackx as openstackx

orc = openstackx.OrcBootstrap("orc", credential_generation=1)

flavors = openstackx.FlavorCatalog(
    "flavors",
    orc=orc.credentials_ref,
    flavors=[{"name": "orc-example", "ram": 4123, "vcpus": 2, "disk": 50}],
)

images = openstackx.ImageCatalog(
    "images",
    orc=orc.credentials_ref,
    images=[
        {
            "name": "orc-example",
            "url": "https://github.com/cirros-dev/cirros/releases/download/0.6.3/cirros-0.6.3-x86_64-disk.img",
            "checksum": "sha256:7d6355852aeb6dbcd191bcda7cd74f1536cfe5cbf8a10495a7283a8396e4b75b",
            "properties": {"architecture": "x86_64"},
        }
    ],
)

pulumi.export("flavorId", flavors.ids["orc-example"])
pulumi.export("imageId", images.ids["orc-example"])
