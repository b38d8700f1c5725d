# The properties go on with those of heatrig.Rig.Properties.
resources:
  heat:
    type: openstackx:HeatService
    properties:
      allowInUse: true
      allowEmptyDatabase: false
      purgeAfterDays: 30
      tolerations: [{key: dedicated, value: control, effect: NoSchedule}]
      authUrl: $KEYSTONE
      config: {keystone_authtoken: {www_authenticate_uri: $KEYSTONE}}
