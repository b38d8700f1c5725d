name: conformance
runtime: yaml
description: A gate for CI. `pulumi preview` fails, with the findings, unless the cloud meets the SCS standards

variables:
  conformance:
    fn::invoke:
      function: openstackx:checkConformance
      arguments:
        enforce: true

outputs:
  cloud: ${conformance.cloud}
  findings: ${conformance.findings}
