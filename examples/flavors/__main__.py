import pulumi
import pulumi_openstackx as openstackx

flavors = openstackx.FlavorCatalog(
    "flavors",
    standard=openstackx.FlavorStandard.RECOMMENDED,
    scs_names=["SCS-8C-32-2x200p_z4h"],
    flavors=[
        {
            "name": "build-runner",
            "vcpus": 2,
            "ram": 4123,
            "disk": 50,
            "is_public": False,
            "projects": ["admin"],
        }
    ],
    extra_specs={"hw_rng:allowed": "True"},
)

pulumi.export("ids", flavors.ids)
