name: flavors
runtime: yaml
description: The SCS standard flavors, and two more
resources:
  flavors:
    type: openstackx:FlavorCatalog
    properties:
      standard: recommended
      scsNames: [SCS-8C-32-2x200p_z4h]
      flavors:
        - name: build-runner
          vcpus: 2
          ram: 4123
          disk: 50
          description: For CI jobs
          isPublic: false
          projects: [admin]
          extraSpecs:
            hw:cpu_policy: shared
      extraSpecs:
        hw_rng:allowed: "True"
variables:
  promise:
    fn::invoke:
      function: openstackx:parseFlavorName
      arguments:
        name: SCS-8C-32-2x200p_z4h
outputs:
  ids: ${flavors.ids}
  promise: ${promise}
