# The properties go on with those of heatrig.Rig.Properties.
resources:
  heat:
    type: openstackx:HeatService
    properties:
      allowInUse: true
      allowEmptyDatabase: false
      purgeAfterDays: 30
      tolerations: [{key: dedicated, value: control, effect: NoSchedule}]
