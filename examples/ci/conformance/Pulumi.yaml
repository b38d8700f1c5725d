name: conformance
description: Reports how a cloud's flavors and images keep the SCS standards. It creates nothing
runtime: yaml

variables:
  report:
    fn::invoke:
      function: openstackx:index:checkConformance
      arguments:
        standards: [SCS-0100, SCS-0102, SCS-0103, SCS-0104]
        enforce: true

outputs:
  findings: ${report.findings}
