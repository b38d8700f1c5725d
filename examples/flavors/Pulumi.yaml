name: flavors
runtime: yaml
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
          isPublic: false
          projects: [admin]
      extraSpecs:
        hw_rng:allowed: "True"
outputs:
  ids: ${flavors.ids}
