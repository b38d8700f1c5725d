resources:
  orc:
    type: openstackx:OrcBootstrap
    properties:
      manifest: install.yaml
      secretName: openstack-clouds
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: dedicated, operator: Exists}]
  flavors:
    type: openstackx:FlavorCatalog
    properties:
      orc: ${orc.credentialsRef}
      flavors: [{name: $FLAVOR, ram: 1024, vcpus: 1, disk: 10}]
  operator:
    type: openstackx:ShellOperator
    properties:
      namespace: $NAMESPACE
      hooks:
        - name: hook.sh
          config: "{configVersion: v1, onStartup: 1}"
          content: "#!/bin/sh\n[ \"$1\" != --config ] || cat \"$0.yaml\""
      waitForHooks: true
      tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}]
