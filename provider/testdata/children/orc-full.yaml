type: OrcBootstrap
name: orc
preview: true
providers: [kubernetes]
inputs:
  version: v2.3.0
  manifest: testdata/children/files/orc-install.yaml
  manifestSha256: 0a0c44b2e581c6eb41ebf7404f85ba88851f736ee0cd093812e9a53197adda30
  controllerImage: !output registry.example.org/orc:v2.3.0
  proxy: {http: "http://proxy.example.org:3128", https: "http://user:pa$$@proxy.example.org:3128", noProxy: "cloud.example.org, 10.0.0.0/8"}
  namespace: !output images
  nodeSelector: {pool: system}
  tolerations: [{key: dedicated, operator: Exists}]
  secretName: openstack-clouds
  cloudName: production
  roles: [reader, member]
  credentialGeneration: 2
  region: RegionTwo
  endpointType: internal
  caCert: testdata/children/files/ca.crt
